profile "data" {
  extends = "developer"
  include = ["python", "ruff", "docker", "jira", "github", "db"]
  targets = local.delivery

  managed = {
    env         = { OTEL_RESOURCE_ATTRIBUTES = "team=data" }
    permissions = { allow = shell(["ruff *", "uv sync *"]) }
  }

  on "macos" "linux" {
    managed = { sandbox = { network = { allowedDomains = ["wheels.acme.example"] } } }
  }
}
