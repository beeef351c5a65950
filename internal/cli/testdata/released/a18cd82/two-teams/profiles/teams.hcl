locals {
  scripts = ["build", "lint", "test"]
}

fragment "node" {
  managed = {
    permissions = { allow = [for script in local.scripts : "Bash(npm run ${script})"] }
    sandbox     = { network = { allowedDomains = ["npm.example.com"] } }
  }
}

profile "web" {
  extends = "company"
  include = ["node"]
  user    = { permissions = { defaultMode = "acceptEdits" } }
  project = { permissions = { allow = ["Bash(npm run storybook)"] } }
}

profile "support" {
  extends = "company"
  drop    = { availableModels = ["opus"] }
  managed = { cleanupPeriodDays = 7 }
  mcp     = { tickets = { type = "http", url = "https://tickets.example.com/mcp" } }
}
