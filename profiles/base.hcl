# What holds for every profile. Have your security team own this file (CODEOWNERS):
# nothing in another file can weaken it, and only approved/ can add a way round it.

fleet {
  organization = "Example Corp"
  identifier   = "com.example" # prefix of MDM payload identifiers

  root            = "base" # every profile must descend from it
  bypass_profiles = ["ci"] # no other profile may skip permission checks

  max_exception_days = 90 # no exception may end later than this from today
}

# Who gets which profile. With this, compile also writes the hosts' table for your MDM's groups and an inventory
# for Ansible, diff shows who moves, and status finds a machine that runs the wrong profile.
#
# assignments {
#   inventory = "inventory.csv" # your MDM's export, with columns for host, user, groups and system
#
#   # The first match wins, so put the strictest first.
#   assign "locked-down" { groups = ["contractors"] }
#   assign "team" {} # everyone else
#
#   # The order of a rollout. Hosts in no ring come last.
#   ring "pilot" {
#     groups  = ["platform"]
#     percent = 5
#   }
#   ring "early" { percent = 25 }
# }

profile "base" {
  description = "The organisation's floor"
  abstract    = true # checked through its descendants; nothing is written for it

  # Descendants may tighten a floor and never weaken it. Keys are the client's own.
  floor = {
    # An older client silently ignores some of the keys that these profiles rely on.
    requiredMinimumVersion = "2.1.352"

    # Accept only sign-ins to your own organisation, whose ID is in its admin settings. The client then
    # refuses API keys, so if you use ci, put this in the other profiles instead:
    # forceLoginOrgUUID = "00000000-0000-0000-0000-000000000000"

    # Otherwise a person's own hook could approve a call, or rewrite it after ours has seen it.
    allowManagedHooksOnly = true

    permissions = {
      # Rules match a command's text, so they stop ordinary spellings and not every one.
      deny = shell(["sudo *", "terraform destroy *"])
    }

    # Prose for auto mode's classifier: guidance, not a guarantee. "$defaults" keeps the built-in rules.
    autoMode = {
      hard_deny = ["$defaults", "Never send repository contents to outside review or paste services"]
    }
  }

  # A team may tighten, and add everyday rules and hosts. All else, such as a hook or a proxy, must come from a fragment written here.
  approve = ["approved"]

  # Stops a cloned repository's settings from running programs past the sandbox and the guard, or sending
  # prompts and keys elsewhere. Part of the floor. A protect block implies it.
  seal = true

  # Descendants may change these.
  managed = {
    cleanupPeriodDays = 30

    # The client refuses to start with any other. This follows a profile that includes "bedrock" or "gateway".
    allowedProviders = ["anthropic"]
  }

  # Written into the permission rules, and into the sandbox where a profile has one. Part of the floor.
  protect {
    read = [
      "~/.ssh", "~/.aws", "~/.azure", "~/.config/gcloud", "~/.config/gh", "~/.config/glab-cli", "~/.gnupg",
      "~/.kube", "~/.docker/config.json", "~/.netrc", "~/.npmrc", "~/.pypirc", "~/.git-credentials",
      ".env", ".env.local", ".env.production", # a bare name matches at any depth
    ]
  }

  # The client has no sandbox here, so rules, the guard and a person's approval are all that stands
  # between a command and the machine. For a sandbox, run the client in WSL 2.
  on "windows" {
    # The client has two shells here, and a rule binds only the one that it names. shell() writes both.
    managed = { permissions = { deny = concat(shell(["runas *"]), ["PowerShell(Set-ExecutionPolicy *)"]) } }

    # Where these tools keep their credentials on Windows, beside the places above.
    protect {
      read = ["~/AppData/Roaming/gcloud", "~/AppData/Roaming/GitHub CLI", "~/AppData/Roaming/gnupg", "~/_netrc"]
    }
  }

  # A hook that judges what a shell command does, however it is spelt. Part of the floor.
  # Install ccfleet-guard before this policy: without it, every prompt is blocked.
  guard {
    block = [
      "recursive-delete", "force-push", "pipe-to-shell", "fork-bomb",
      "raw-disk-write", "format-disk", "shred", "sudo", "infra-destroy",
    ]

    # Sometimes these are the job, so a person decides.
    ask = [
      "git-discard", "database-destroy", "cloud-destroy", "cluster-destroy",
      "volume-destroy", "remote-destroy", "backup-destroy",
    ]

    # A repository's settings may set these. Another variable stops the commands that leave the sandbox,
    # and one that steers the client, such as PATH, stops the session.
    repository_env = [
      "CI", "DEBUG", "LOG_LEVEL", "PORT", "NODE_ENV", "RAILS_ENV", "RACK_ENV", "FLASK_ENV", "APP_ENV", "MIX_ENV",
      "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "RUST_BACKTRACE", "RUST_LOG", "CGO_ENABLED",
      "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "ENABLE_LSP_TOOL",
    ]

    # Whom to ask. It stands under every refusal.
    help = local.help
  }

  # Every descendant must pass these, in every mode that it permits, unless an exception waives one by name.
  test "no-secrets" { deny = ["Read(~/.ssh/id_ed25519)", "Read(services/api/.env)", "Bash(cat ~/.aws/credentials)"] }
  test "no-root" { deny = ["Bash(make && sudo make install)"] }
  test "no-force-push" { deny = ["Bash(git -C . push -f)"] }

  # To relax the floor for one team for a while, write it down here, where its owners review it:
  #
  # exception "sandbox-teardown" {
  #   profiles = ["team"]
  #   reason   = "Test accounts are torn down by hand until the pipeline lands"
  #   expires  = "2027-03-31"
  #   drop = {
  #     permissions = { deny = shell(["terraform destroy *"]) }
  #     guard       = { block = ["infra-destroy"] }
  #   }
  #   managed = { permissions = { ask = shell(["terraform destroy *"]) } }
  # }
}
