# Each gives away: the formatter runs outside the sandbox after every edit. Prettier also runs the project's own configuration.

locals {
  formatters = {
    prettier  = "npx prettier --write"
    ruff      = "ruff format"
    terraform = "terraform fmt"
    go        = "gofmt -w"
    swift     = "swiftformat"
  }
  after_edit = {
    for name, program in local.formatters : name => { hooks = { PostToolUse = [{
      matcher = "Edit|Write"
      hooks   = [{ type = "command", command = "jq -r .tool_input.file_path | xargs ${program}" }]
    }] } }
  }
}

fragment "prettier" { managed = local.after_edit.prettier }
fragment "ruff" { managed = local.after_edit.ruff }
fragment "terraform-fmt" { managed = local.after_edit.terraform }
fragment "gofmt" { managed = local.after_edit.go }
fragment "swiftformat" { managed = local.after_edit.swift }
