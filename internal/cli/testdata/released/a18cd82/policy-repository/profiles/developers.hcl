# Owned by the platform team: what every developer's machine gets.

profile "developers" {
  extends  = "base"
  abstract = true

  floor = {
    sandbox = {
      enabled                          = true
      failIfUnavailable                = true
      allowUnsandboxedCommands         = false
      allowManagedExcludedCommandsOnly = true
      filesystem                       = { allowManagedReadPathsOnly = true }
    }
  }

  managed = {
    permissions = { ask = ["Bash(git push *)"] }
    sandbox     = { network = { allowedDomains = ["git.example.com"] } }
  }
}

fragment "node" {
  managed = {
    permissions = { allow = ["Bash(npm test *)", "Bash(npm run lint)"] }
    sandbox     = { network = { allowedDomains = ["npm.example.com"] } }
  }
}
