# Developers: auto mode, inside a sandbox where the system has one, with a person
# deciding before work leaves the machine.

profile "team" {
  description = "Developers on macOS, Linux and Windows"
  extends     = "base"
  targets     = ["macos", "windows", "ansible"]
  include     = ["node", "python", "go", "git"] # approved/library/ has these, and more

  managed = {
    permissions = {
      defaultMode = "auto"
    }

    autoMode = {
      # Tell the classifier what is yours, so that it can tell routine work from a leak.
      environment = ["$defaults", "Source control: ${local.git_host}/${local.git_owner} and the repositories under it"]

      # Send every shell command to the classifier, even one that an allow rule covers:
      # classifyAllShell = true
    }

    # Remove a built-in command, here the one that helps people write their own auto-mode rules:
    # skillOverrides = { "auto-mode-setup" = "off" }
  }

  # A descendant may add hosts. Any other opening must come from an approved fragment.
  approve = ["approved"]

  on "macos" "linux" {
    # The operating system confines shell commands. Linux needs bubblewrap and socat.
    floor = {
      sandbox = {
        enabled                          = true
        failIfUnavailable                = true  # refuse to start, rather than run unconfined
        allowUnsandboxedCommands         = false # no retry outside the sandbox
        allowManagedExcludedCommandsOnly = true  # people cannot exempt commands
        autoAllowBashIfSandboxed         = false
        credentials                      = { preset = "standard" }
        filesystem                       = { allowManagedReadPathsOnly = true } # nor reopen protected paths
      }
    }

    # Sandboxed commands do not see these variables.
    protect {
      env = [
        "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
        "GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "NPM_TOKEN",
      ]
    }

    test "a-day-in-the-sandbox" {
      mode  = "auto"
      allow = ["Bash(go test ./...)"]
      works = ["Bash(git add -A)", "Bash(git switch -c work origin/main)", "Bash(npm ci)"]
    }
  }

  # Windows has no sandbox. Rules keep the file tools and commands such as cat from a protected path, but a script can open it.
  ignore "protect-rules-only" {
    containing  = "no sandbox on Windows"
    descendants = false
    reason      = "The client has no sandbox on Windows, and the report says so"
  }

  # A start for people's own settings, which `ccfleet merge-user` adds to their file. It enforces nothing.
  user = {
    permissions = { allow = ["Bash(git add *)", "Bash(git commit *)", "Bash(git switch *)"] }
  }

  test "a-person-decides-what-leaves" {
    mode       = "auto"
    ask        = ["Bash(git push origin main)", "Bash(gh pr create --fill)", "Bash(git reset --hard)"]
    allow      = ["Bash(git status)", "Edit(src/main.go)"]
    classifier = ["Bash(npm install)", "Bash(git fetch)"]
  }
}
