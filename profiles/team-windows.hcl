# team, for Windows alone. A mixed team needs only team.

profile "team-windows" {
  description = "Developers on Windows"
  extends     = "team"
  targets     = ["windows"]
}
