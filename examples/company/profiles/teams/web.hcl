profile "web" {
  extends = "developer"
  include = ["node", "prettier", "docker", "jira", "github"]
  targets = local.delivery

  managed = {
    env         = { OTEL_RESOURCE_ATTRIBUTES = "team=web" }
    permissions = { allow = shell(["npm run lint *", "pnpm install"]) }
  }

  on "macos" "linux" {
    managed = { sandbox = { network = { allowedDomains = ["browsers.acme.example"] } } }
  }
}
