# Unattended runs. Nobody is there to answer a prompt, so the agent skips permission
# checks, and a boundary around the whole client stands in for them.
# Never install this profile's managed-settings.json on a host.

profile "ci" {
  description = "Unattended runs inside an isolation boundary"
  extends     = "base"
  targets     = ["container", "kubernetes", "sandbox-runtime"]

  isolation {
    # The only hosts that the agent can reach. It can send each of them anything that it can read.
    egress = concat(["api.anthropic.com"], local.registries)
    bypass = true
  }

  managed = {
    permissions = {
      defaultMode            = "bypassPermissions" # deny rules and hooks still hold
      denyInsteadOfPrompting = true                # whatever would still prompt is refused
    }
    env = { DISABLE_AUTOUPDATER = "1" }
  }

  # A pod or a dev container cannot hide the project's own protected files, such as .env, from a script.
  ignore "protect-rules-only" {
    containing  = "in a pod or a dev container"
    descendants = false
    reason      = "A job's workspace must hold no secrets"
  }

  test "never-waits" {
    mode  = "bypassPermissions"
    allow = ["Bash(npm test)"]
    deny  = ["Bash(rmdir /usr)"] # the client would otherwise ask about this one
  }
}
