# team, for Windows alone. A mixed team needs only team.

profile "team-windows" {
  description = "Developers on Windows"
  extends     = "team"
  targets     = ["windows"]

  # As in team: a script can open a protected path.
  ignore "protect-rules-only" {
    containing  = "no sandbox on Windows"
    descendants = false
    reason      = "The client has no sandbox on Windows, and the report says so"
  }
}
