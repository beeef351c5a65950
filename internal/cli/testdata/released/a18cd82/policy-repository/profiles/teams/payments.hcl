profile "payments" {
  description = "Card data: a person approves every change"
  extends     = "developers"
  include     = ["node"]

  managed = {
    permissions = {
      disableAutoMode = "disable"
      deny            = ["WebFetch", "WebSearch"]
    }
    sandbox = { network = { allowManagedDomainsOnly = true, strictAllowlist = true } }
  }

  protect {
    write = ["migrations/released"]
  }
}
