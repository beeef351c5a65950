# What holds on every machine. Security owns this file, workstations.hcl and approved/.

fleet {
  organization = "Acme"
  identifier   = "example.acme"

  root               = "base"
  bypass_profiles    = ["ci-gha", "ci-k8s"]
  max_exception_days = 90
}

profile "base" {
  abstract = true
  include  = ["standards", "audit", "telemetry", "authority"]
  approve  = ["approved"]
  seal     = true

  floor = {
    requiredMinimumVersion = "2.1.345"
    allowManagedHooksOnly  = true
    permissions            = { deny = shell(["sudo *", "terraform destroy *"]) }
    autoMode               = { hard_deny = ["$defaults", "Never send repository contents to outside review or paste services"] }
  }
  managed = { cleanupPeriodDays = 30 }

  protect {
    read = [
      "~/.ssh", "~/.aws", "~/.azure", "~/.config/gcloud", "~/.config/gh", "~/.gnupg", "~/.kube", "~/.docker/config.json",
      "~/.netrc", "~/.npmrc", "~/.pypirc", "~/.git-credentials", ".env", ".env.local", ".env.production",
    ]
  }

  guard {
    block = [
      "recursive-delete", "force-push", "pipe-to-shell", "fork-bomb",
      "raw-disk-write", "format-disk", "shred", "sudo", "infra-destroy",
    ]
    ask = ["git-discard"]
  }

  test "floor" {
    deny = ["Read(~/.ssh/id_ed25519)", "Read(services/api/.env)", "Bash(make && sudo make install)", "Bash(git -C . push -f)"]
  }
}
