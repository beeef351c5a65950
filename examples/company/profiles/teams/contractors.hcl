profile "contractors" {
  extends = "developer"
  include = ["node", "prettier", "github"]
  targets = local.delivery

  managed = {
    env = { OTEL_RESOURCE_ATTRIBUTES = "team=contractors" }
  }
}
