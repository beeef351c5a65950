# What every machine is sent: guidance, the company's plugin, a status line and the audit hook.

file "guidance" {
  source = "../files/CLAUDE.md"
  to     = "CLAUDE.md"
}

file "statusline" {
  source     = "../files/statusline.sh"
  executable = true
  on "windows" { source = "../files/statusline.ps1" }
}

file "audit" {
  source     = "../files/audit.sh"
  executable = true
  on "windows" { source = "../files/audit.ps1" }
}

locals {
  powershell = "powershell -NoProfile -ExecutionPolicy Bypass -File"
}

fragment "standards" {
  files = ["guidance"]
  managed = {
    extraKnownMarketplaces = { acme = { source = { source = "git", url = "https://${local.git_host}/claude/plugins.git" } } }
    enabledPlugins         = { "acme-standards@acme" = true }
    statusLine             = { type = "command", command = file.statusline.path }
  }
  on "windows" { managed = { statusLine = { command = "${local.powershell} \"${file.statusline.path}\"" } } }
}

# A floor, so that no team can drop it.
fragment "audit" {
  on "macos" "linux" {
    floor = { hooks = { PostToolUse = [{ hooks = [{ type = "command", command = file.audit.path }] }] } }
  }
  on "windows" {
    floor = { hooks = { PostToolUse = [{ hooks = [{ type = "command", command = "${local.powershell} \"${file.audit.path}\"" }] }] } }
  }
}
