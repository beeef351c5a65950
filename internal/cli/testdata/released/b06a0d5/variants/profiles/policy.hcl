fleet { stamp_telemetry = true }

file "audit" {
  source     = "files/audit.sh"
  executable = true
}

file "guidance" {
  source = "files/CLAUDE.md"
  to     = "CLAUDE.md"
}

profile "base" {
  abstract = true
  approve  = ["approved"]
  files    = ["guidance"]
  floor    = { permissions = { deny = ["Bash(terraform apply *)", "Bash(kubectl delete *)"] } }
  managed = {
    allowManagedHooksOnly  = true
    requiredMinimumVersion = "2.1.345"
    hooks                  = { PostToolUse = [{ hooks = [{ type = "command", command = file.audit.path }] }] }
  }
  guard { block = ["force-push"] }

  exception "staging-applies" {
    profiles = ["web.gateway"]
    reason   = "Staging is applied by hand until the pipeline lands"
    owner    = "platform"
    expires  = "2027-03-31"
    drop     = { permissions = { deny = ["Bash(terraform apply *)"] } }
  }
}

profile "web" {
  extends  = "base"
  variants = ["bedrock", "gateway"]

  on "macos" {
    managed = { permissions = { deny = ["Bash(security *)"] } }
  }
}
