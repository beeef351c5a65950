# Approved fragments for developers' tools. One may open what a floor keeps shut, for any profile that includes it.
# This file is ccfleet's. Your own values are in ../company.hcl.

locals {
  registries = [for host in local.mirrors : host]

  # The commands by which work leaves a machine.
  publishing = ["git push *", "gh pr create *", "glab mr create *"]
}

# Gives away: scripts reach the npm mirror, and tests run in the sandbox without a prompt.
fragment "node" {
  managed = { env = { NPM_CONFIG_REGISTRY = "https://${local.mirrors.npm}" } } # ~/.npmrc is protected
  on "macos" "linux" {
    include = ["caches"]
    managed = {
      permissions = { allow = shell(["npm test *"]) }
      sandbox     = { network = { allowedDomains = [local.mirrors.npm] } }
    }
  }
}

# Gives away: scripts reach the Python mirror, and tests run in the sandbox without a prompt.
fragment "python" {
  managed = { env = { for name in ["PIP_INDEX_URL", "UV_DEFAULT_INDEX"] : name => "https://${local.mirrors.pypi}/simple" } }
  on "macos" "linux" {
    include = ["caches"]
    managed = {
      permissions = { allow = shell(["pytest *"]) }
      sandbox     = { network = { allowedDomains = [local.mirrors.pypi] } }
    }
  }
}

# Gives away: scripts reach the Go mirror and checksum database, and builds and tests run in the sandbox without a prompt.
fragment "go" {
  managed = { env = { GOPROXY = "https://${local.mirrors.go}" } }
  on "macos" "linux" {
    include = ["caches"]
    managed = {
      permissions = { allow = shell(["go build *", "go test *"]) }
      sandbox     = { network = { allowedDomains = [local.mirrors.go, "sum.golang.org"] } }
    }
  }
}

# Gives away: one writable directory. It is apart from the person's own caches, so a script
# cannot plant code there for a later build outside the sandbox.
fragment "caches" {
  managed = {
    sandbox = { filesystem = { allowWrite = ["~/.cache/agent"] } }

    # The sandbox opens only a directory that exists, and env cannot name the home directory.
    hooks = { SessionStart = [{ hooks = [{ type = "command", command = <<-EOT
      c=~/.cache/agent; mkdir -p "$c" && cat >>"$CLAUDE_ENV_FILE" <<END
      export NPM_CONFIG_CACHE="$c/npm" PIP_CACHE_DIR="$c/pip" UV_CACHE_DIR="$c/uv"
      export GOCACHE="$c/go-build" GOPATH="$c/go" GOMODCACHE="$c/go/pkg/mod"
      END
    EOT
    }] }] }
  }
}

# Gives away: fetch, push and opening a pull request run outside the sandbox, with the person's credentials.
fragment "git" {
  # An ask rule prompts in every mode, auto included.
  floor = { permissions = { ask = shell(concat(local.publishing, ["git -C * push*", "git fetch *--recurse*"])) } }

  on "macos" "linux" {
    # Outside the sandbox, git must not run what a script wrote: a hook, or a nested repository's settings.
    floor = {
      env = {
        # Every command starts in the project's directory.
        CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR = "1"

        # The sandbox replaces this variable, so a commit still runs its hooks.
        GIT_CONFIG_PARAMETERS = join(" ", [
          "'core.hooksPath=/dev/null'", "'core.fsmonitor=false'", "'protocol.file.allow=never'",
          "'fetch.recurseSubmodules=no'", "'push.recurseSubmodules=no'", "'diff.ignoreSubmodules=all'",
          "'safe.bareRepository=explicit'",
        ])
      }

      # Where a session starts outside the top of a repository, a script could otherwise plant one.
      permissions = { deny = ["Edit(/.git/config)"] }
      sandbox     = { filesystem = { denyWrite = ["./.git/config"] } }
    }

    managed = {
      sandbox = {
        excludedCommands = concat(["git fetch *"], local.publishing)
        network          = { allowedDomains = [local.git_host] }
      }

      # The model reads what this hook prints.
      hooks = { SessionStart = [{ hooks = [{ type = "command", command = <<-EOT
        echo 'Only git fetch, git push, gh pr create and glab mr create have credentials, and only when run alone:'
        echo 'no cd, pipe, &&, backtick or substitution. Use --body-file, and fetch and merge in place of git pull.'
        echo 'Stage files by name, and create branches with --no-track.'
      EOT
      }] }] }
    }
  }
}

# Gives away: the whole machine, since a container can mount any path. So a person confirms each command.
fragment "docker" {
  floor = { permissions = { ask = shell(["docker *"]) } }
  on "macos" "linux" { managed = { sandbox = { excludedCommands = ["docker *"] } } }
}

# Gives away: the person's clusters, and any program that a kubeconfig names. So a person confirms each command.
fragment "kubectl" {
  floor = { permissions = { ask = shell(["kubectl *"]) } }
  on "macos" "linux" { managed = { sandbox = { excludedCommands = ["kubectl *"] } } }
}
