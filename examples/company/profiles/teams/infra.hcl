profile "infra" {
  extends = "developer"
  include = ["terraform-fmt", "docker", "kubectl-read", "jira", "github"]
  targets = local.delivery

  managed = {
    env         = { OTEL_RESOURCE_ATTRIBUTES = "team=infra" }
    permissions = { allow = shell(["terraform plan *", "terraform validate *"]) }
  }

  on "macos" "linux" {
    managed = { sandbox = { network = { allowedDomains = ["terraform.acme.example"] } } }
  }
}
