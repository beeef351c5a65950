profile "security" {
  extends = "developer"
  include = ["ruff", "docker", "jira", "github", "db"]
  targets = local.delivery

  managed = {
    env         = { OTEL_RESOURCE_ATTRIBUTES = "team=security" }
    permissions = { allow = shell(["semgrep *", "trivy *"]) }
  }

  on "macos" "linux" {
    managed = { sandbox = { network = { allowedDomains = ["nvd.nist.gov"] } } }
  }
}
