profile "payments" {
  extends = "regulated"
  include = ["gofmt", "jira"]
  targets = local.delivery

  managed = {
    env         = { OTEL_RESOURCE_ATTRIBUTES = "team=payments" }
    permissions = { allow = shell(["go test *"]) }
  }
}
