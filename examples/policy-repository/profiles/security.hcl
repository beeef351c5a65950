# Owned by security. No other file can weaken what is here.

fleet {
  organization = "Example Corp"
  root         = "base"
}

profile "base" {
  abstract = true

  floor = {
    requiredMinimumVersion = "2.1.345"
    allowManagedHooksOnly  = true
    allowedProviders       = ["anthropic"]
    permissions = {
      deny = [
        "Bash(terraform apply *)",
        "Bash(aws s3 rm *)",
        "Bash(npm publish *)",
      ]
    }
    autoMode = { hard_deny = ["$defaults", "Never copy customer records out of the production network"] }
  }

  protect {
    read = ["~/.ssh", "~/.aws", ".env"]
  }

  guard {
    block = ["force-push", "pipe-to-shell", "recursive-delete"]
  }

  exception "web-publishes" {
    profiles = ["web"]
    reason   = "The design system is published by hand until it has a release job"
    owner    = "web"
    expires  = "2099-06-30" # far off, so that this example keeps building; yours should be weeks away
    drop     = { permissions = { deny = ["Bash(npm publish *)"] } }
    managed  = { permissions = { ask = ["Bash(npm publish *)"] } }
  }
}
