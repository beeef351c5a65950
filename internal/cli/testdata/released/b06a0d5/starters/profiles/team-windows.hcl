# Developers on native Windows. The client has no sandbox there, so rules, the guard and
# a person's approval are all that stands between a command and the machine.
# For a sandbox, run the client in WSL 2 and give that the team profile.

profile "team-windows" {
  description = "Developers on Windows"
  extends     = "base"
  targets     = ["windows"]

  managed = {
    permissions = {
      defaultMode = "auto"

      # The client has two shells here, and a rule binds only the one that it names. shell() writes both.
      deny = concat(shell(["runas *"]), ["PowerShell(Set-ExecutionPolicy *)"])

      # An ask rule prompts in every mode, auto included.
      ask = shell(concat(local.publishing, ["git -C * push*"]))
    }

    autoMode = {
      # Tell the classifier what is yours, so that it can tell routine work from a leak.
      environment = ["$defaults", "Source control: ${local.git_host}/acme and the repositories under it"]
    }
  }

  # Where these tools keep their credentials on Windows, beside the places that base protects.
  protect {
    read = ["~/AppData/Roaming/gcloud", "~/AppData/Roaming/GitHub CLI", "~/AppData/Roaming/gnupg", "~/_netrc"]
  }
}
