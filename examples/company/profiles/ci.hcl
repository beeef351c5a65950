# Unattended runs, inside a boundary.

locals {
  ci_hosts = concat([local.collector, local.git_host], local.registries)
}

profile "ci" {
  extends  = "base"
  abstract = true
  include  = ["no-fetch-check"]
  managed = {
    permissions = { defaultMode = "bypassPermissions", denyInsteadOfPrompting = true }
    env         = { DISABLE_AUTOUPDATER = "1" }
  }
}

profile "ci-gha" {
  extends = "ci"
  include = ["gateway"]
  targets = ["container"]
  isolation {
    bypass = true
    egress = concat([local.gateway], local.ci_hosts)
  }
}

profile "ci-k8s" {
  extends = "ci"
  targets = ["kubernetes"]
  isolation {
    bypass   = true
    provider = "bedrock"
    region   = local.region
    egress   = local.ci_hosts
  }
}
