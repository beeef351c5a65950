# The two kinds of workstation. Each team extends one of them.

locals {
  delivery = ["macos", "windows", "ansible"]
}

profile "workstation" {
  extends  = "base"
  abstract = true
  include  = ["proxy"]
  variants = ["bedrock", "gateway"]
  approve  = ["approved"]
  user     = { theme = "dark" }

  on "macos" "linux" {
    floor = {
      sandbox = {
        enabled                          = true
        failIfUnavailable                = true
        allowUnsandboxedCommands         = false
        allowManagedExcludedCommandsOnly = true
        autoAllowBashIfSandboxed         = false
        credentials                      = { preset = "standard" }
        filesystem                       = { allowManagedReadPathsOnly = true }
      }
    }
    protect { env = ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "GITHUB_TOKEN", "GH_TOKEN", "NPM_TOKEN"] }
  }

  # The client has no sandbox here.
  on "windows" {
    managed = { permissions = { deny = concat(shell(["runas *"]), ["PowerShell(Set-ExecutionPolicy *)"]) } }
    protect { read = ["~/AppData/Roaming/gcloud", "~/AppData/Roaming/GitHub CLI", "~/AppData/Roaming/gnupg", "~/_netrc"] }
  }
}

profile "developer" {
  extends  = "workstation"
  abstract = true
  include  = ["git"]
  user     = { permissions = { allow = ["Bash(make lint)"] } }
  managed = {
    permissions = { defaultMode = "auto" }
    autoMode    = { environment = ["$defaults", "Source control: ${local.git_host} and the repositories on it"] }
  }
}

# A person approves every change, and only this policy counts.
profile "regulated" {
  extends  = "workstation"
  abstract = true
  approve  = ["approved/services.hcl", "approved/formatters.hcl"]

  floor = {
    permissions = {
      defaultMode                          = "default"
      disableAutoMode                      = "disable"
      blockReadsOutsideWorkingDirectories  = true
      blockWritesOutsideWorkingDirectories = true
      deny                                 = ["WebFetch", "WebSearch"]
      ask                                  = shell(["git push *"])
    }

    allowManagedPermissionRulesOnly = true
    allowManagedMcpServersOnly      = true
    allowedMcpServers               = [{ serverUrl = "https://jira.acme.example/mcp" }]
    strictPluginOnlyCustomization   = true
    disableCommandPluginSources     = true
    disableSideloadFlags            = true
    disableClaudeAiConnectors       = true
    disableRemoteControl            = true
  }

  on "macos" "linux" {
    floor = {
      sandbox = { network = { allowManagedDomainsOnly = true, strictAllowlist = true, allowedDomains = ["artifacts.pci.acme.example"] } }
    }
  }

  test "a-person-approves-every-change" {
    ask  = ["Edit(src/main.go)", "Bash(npm install)"]
    deny = ["WebFetch(https://example.com)", "mcp__tracker__get_issue"]
  }
}
