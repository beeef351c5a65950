# What holds for every profile. Have your security team own this file (CODEOWNERS):
# nothing in another file can weaken it.

fleet {
  organization = "Example Corp"
  identifier   = "com.example" # prefix of MDM payload identifiers

  root            = "base" # every profile must descend from it
  bypass_profiles = ["ci"] # no other profile may skip permission checks
}

locals {
  # Your package mirrors.
  registries = ["npm.example.com", "pypi.example.com", "goproxy.example.com"]
}

profile "base" {
  description = "The organisation's floor"
  abstract    = true # checked through its descendants; nothing is written for it

  # Descendants may tighten a floor and never weaken it. Keys are the client's own.
  floor = {
    # An older client ignores, without a word, some of the keys that these profiles rely on.
    requiredMinimumVersion = "2.1.345"

    # Otherwise a person's own hook could approve a call, or rewrite it after ours has seen it.
    allowManagedHooksOnly = true

    permissions = {
      # Rules match a command's text, so they stop ordinary spellings and not every one.
      deny = [
        "Bash(sudo *)",
        "PowerShell(sudo *)",
        "Bash(terraform destroy *)",
        "PowerShell(terraform destroy *)",
      ]
    }

    # Prose for auto mode's classifier: guidance, not a guarantee. "$defaults" keeps the built-in rules.
    autoMode = {
      hard_deny = ["$defaults", "Never send repository contents to outside review or paste services"]
    }
  }

  # Descendants may change these.
  managed = {
    cleanupPeriodDays = 30
  }

  # Written into the permission rules, and into the sandbox where a profile has one. Part of the floor.
  protect {
    read = [
      "~/.ssh", "~/.aws", "~/.azure", "~/.config/gcloud", "~/.config/gh", "~/.gnupg",
      "~/.kube", "~/.docker/config.json", "~/.netrc", "~/.npmrc", "~/.pypirc", "~/.git-credentials",
      ".env", ".env.local", ".env.production", # a bare name matches at any depth
    ]
  }

  # A hook that judges what a shell command does, however it is spelt. Part of the floor.
  # Install ccfleet-guard before this policy: without it, every shell command is blocked.
  guard {
    block = [
      "recursive-delete", "force-push", "git-discard", "pipe-to-shell", "fork-bomb",
      "raw-disk-write", "format-disk", "shred", "sudo", "infra-destroy",
    ]
  }

  # Every descendant must pass these, in every mode that it permits.
  test "floor" {
    deny = [
      "Read(~/.ssh/id_ed25519)",
      "Read(services/api/.env)",
      "Bash(cat ~/.aws/credentials)",
      "Bash(make && sudo make install)",
      "Bash(git -C . push -f)",
    ]
  }

  # To relax the floor for one team for a while, write it down here, where its owners review it:
  #
  # exception "sandbox-teardown" {
  #   profiles = ["team"]
  #   reason   = "Test accounts are torn down by hand until the pipeline lands"
  #   expires  = "2027-03-31"
  #   drop = {
  #     permissions = { deny = ["Bash(terraform destroy *)"] }
  #     guard       = { block = ["infra-destroy"] }
  #   }
  #   managed = { permissions = { ask = ["Bash(terraform destroy *)"] } }
  # }
}
