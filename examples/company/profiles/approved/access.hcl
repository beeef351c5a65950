# Access to code, data and clusters, which regulated work may not have.

fragment "github" {
  mcp = { github = { type = "http", url = "https://${local.git_host}/mcp", headers = { Authorization = "Bearer $${GITHUB_TOKEN}" } } }
}

fragment "db" {
  mcp = { db = { type = "stdio", args = ["--read-only"] } }
  on "macos" "linux" { mcp = { db = { command = "/opt/acme/bin/db-mcp" } } }
  on "windows" { mcp = { db = { command = "C:\\Program Files\\Acme\\db-mcp.exe" } } }
}

# Gives away: these commands run unprompted outside the sandbox, with the person's clusters. Another kubeconfig or server asks.
fragment "kubectl-read" {
  floor   = { permissions = { ask = shell(["kubectl *--kubeconfig*", "kubectl *--server*", "kubectl * -s*"]) } }
  managed = { permissions = { allow = shell(["kubectl get *", "kubectl logs *"]) } }
  on "macos" "linux" { managed = { sandbox = { excludedCommands = ["kubectl get *", "kubectl logs *"] } } }
}

# Gives away: WebFetch no longer asks api.anthropic.com about each host, which a boundary may not reach.
fragment "no-fetch-check" {
  managed = { skipWebFetchPreflight = true }
}
