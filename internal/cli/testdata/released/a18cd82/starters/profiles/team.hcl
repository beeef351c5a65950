# Developers on macOS and Linux: auto mode inside a sandbox, with a person
# deciding before work leaves the machine.

profile "team" {
  description = "Developers on macOS and Linux"
  extends     = "base"
  targets     = ["macos", "ansible"]

  managed = {
    permissions = {
      defaultMode = "auto"

      # An ask rule prompts in every mode, auto included.
      ask = [
        "Bash(git push *)",
        "Bash(git -C * push*)",
        "Bash(gh pr create *)",
        "Bash(glab mr create *)",
      ]
    }

    autoMode = {
      # Tell the classifier what is yours, so that it can tell routine work from a leak.
      environment = ["$defaults", "Source control: git.example.com/acme and the repositories under it"]

      # Send every shell command to the classifier, even one that an allow rule covers:
      # classifyAllShell = true
    }

    # Remove a built-in command, here the one that helps people write their own auto-mode rules:
    # skillOverrides = { "auto-mode-setup" = "off" }

    # The operating system confines shell commands. Linux needs bubblewrap and socat.
    sandbox = {
      enabled                          = true
      failIfUnavailable                = true  # refuse to start, rather than run unconfined
      allowUnsandboxedCommands         = false # no retry outside the sandbox
      allowManagedExcludedCommandsOnly = true  # people cannot exempt commands
      autoAllowBashIfSandboxed         = false
      credentials                      = { preset = "standard" }
      filesystem                       = { allowManagedReadPathsOnly = true } # nor reopen protected paths
      network                          = { allowedDomains = concat(local.registries, ["git.example.com"]) }
    }
  }

  # Sandboxed commands do not see these variables.
  protect {
    env = ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "GITHUB_TOKEN", "GH_TOKEN", "NPM_TOKEN"]
  }

  test "a-person-decides-what-leaves" {
    mode       = "auto"
    ask        = ["Bash(git push origin main)", "Bash(gh pr create --fill)"]
    allow      = ["Bash(git status)", "Edit(src/main.go)"]
    classifier = ["Bash(npm install)"]
  }
}
