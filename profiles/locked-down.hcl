# Regulated work: a person approves every change, and only this policy counts.

profile "locked-down" {
  description = "No auto mode, no bypass, no MCP, and no rules but these"
  extends     = "base"
  targets     = ["macos", "ansible"]

  # A descendant may include a provider, the proxy or telemetry, but no fragment that opens the sandbox.
  approve = ["approved/library/services.hcl", "approved/company.hcl"]

  # A floor, so that a profile which extends this one stays locked.
  floor = {
    permissions = {
      defaultMode                          = "default"
      disableAutoMode                      = "disable"
      blockReadsOutsideWorkingDirectories  = true
      blockWritesOutsideWorkingDirectories = true

      deny  = ["WebFetch", "WebSearch"]
      ask   = ["Bash(git push *)"]
      allow = [] # a ceiling: no descendant can add an allow rule
    }

    # The client otherwise joins people's own lists to these.
    allowManagedPermissionRulesOnly = true # this discards their deny rules too
    allowManagedMcpServersOnly      = true
    allowedMcpServers               = [] # none; leaving the key out would admit all

    strictKnownMarketplaces       = []   # no plugin marketplaces
    strictPluginOnlyCustomization = true # no personal skills, agents, hooks or MCP servers
    disableCommandPluginSources   = true
    disableSideloadFlags          = true # no --mcp-config, --plugin-dir or --agents
    disableClaudeAiConnectors     = true
    disableRemoteControl          = true

    sandbox = {
      enabled                          = true
      failIfUnavailable                = true
      allowUnsandboxedCommands         = false
      allowManagedExcludedCommandsOnly = true
      autoAllowBashIfSandboxed         = false
      credentials                      = { preset = "standard" }
      filesystem                       = { allowManagedReadPathsOnly = true }
      network = {
        allowManagedDomainsOnly = true
        strictAllowlist         = true # refuse other hosts instead of asking
        allowedDomains          = []   # add your mirrors here
      }
    }
  }

  # An empty managed-mcp.json turns every MCP server off.
  mcp = {}

  protect {
    env = [
      "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
      "GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "NPM_TOKEN",
    ]
  }

  # A person can add working directories in their own settings, so list in protect what must stay closed.
  ignore "floor-can-be-reopened" {
    containing = "permissions.additionalDirectories"
    reason     = "The client has no key that locks a person's working directories"
  }

  test "a-person-approves-every-change" {
    ask  = ["Edit(src/main.go)", "Bash(npm install)"]
    deny = ["WebFetch(https://example.com)", "Read(/etc/hosts)", "mcp__tracker__get_issue"]
  }
}
