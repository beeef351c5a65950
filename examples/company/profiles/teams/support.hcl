profile "support" {
  extends = "developer"
  include = ["kubectl-read", "jira", "db"]
  targets = local.delivery

  managed = {
    env = { OTEL_RESOURCE_ATTRIBUTES = "team=support" }
  }

  on "macos" "linux" {
    managed = { sandbox = { network = { allowedDomains = ["status.acme.example"] } } }
  }
}
