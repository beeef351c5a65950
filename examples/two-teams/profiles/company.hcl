# A small policy that uses most of the language, with no delivery targets.

fleet {
  organization = "Example Corp"
  root         = "company"
}

profile "company" {
  abstract = true

  floor = {
    permissions = { deny = ["Bash(kubectl delete *)", "Bash(npm publish *)"] }
    autoMode    = { hard_deny = ["$defaults", "Never copy customer records out of the production network"] }
  }
  delegate = ["hooks.PostToolUse", "mcp.tickets"]

  managed = {
    allowedProviders  = ["anthropic"]
    availableModels   = ["opus", "sonnet", "haiku"]
    cleanupPeriodDays = 14
    sandbox = {
      enabled                  = true
      failIfUnavailable        = true
      allowUnsandboxedCommands = false
    }
  }

  protect {
    read  = ["~/.ssh", ".env"]
    write = ["deploy/production/**"]
    env   = ["NPM_TOKEN"]
  }

  exception "web-publishes" {
    profiles = ["web"]
    reason   = "The design system is published by hand until it has a release job"
    expires  = "2099-12-31"
    drop     = { permissions = { deny = ["Bash(npm publish *)"] } }
    managed  = { permissions = { ask = ["Bash(npm publish *)"] } }
  }
}
