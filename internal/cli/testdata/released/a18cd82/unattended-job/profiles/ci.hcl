fleet {
  bypass_profiles = ["ci"]
}

profile "ci" {
  targets = ["container"]

  isolation {
    provider = "anthropic" # admits its host, and passes its key by name
    egress   = ["npm.example.com"]
    packages = ["make"]
    bypass   = true
  }

  managed = {
    requiredMinimumVersion = "2.1.345"
    allowManagedHooksOnly  = true
    permissions            = { defaultMode = "bypassPermissions", denyInsteadOfPrompting = true }
  }

  guard {
    block = ["force-push", "pipe-to-shell", "recursive-delete"]
  }
}
