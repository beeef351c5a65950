profile "base" {
  abstract = true
  floor    = { allowManagedMcpServersOnly = true, allowedMcpServers = [{ serverUrl = "https://jira.example.com/mcp" }] }
}
profile "t" {
  extends = "base"
  mcp     = { jira = { type = "http", url = "https://jira.example.com/mcp" } }
}
