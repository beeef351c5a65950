# Approved fragments for developers' tools. One may open what a floor keeps shut, for any profile that includes it.
# This file is ccfleet's. Your own values are in ../company.hcl.

locals {
  registries = [for host in local.mirrors : host]

  # GitHub serves its API from a second host.
  git_hosts = concat([local.git_host], [for host in [local.git_host] : "api.${host}" if host == "github.com"])

  # The commands by which work leaves a machine.
  publishing = ["git push *", "gh pr create *", "gh pr comment *", "gh pr edit *", "gh api repos/*/replies *", "glab mr create *"]

  # The hooks below run its remedies, which the manual's page on the starters describes.
  guard_program = "/opt/ccfleet/bin/ccfleet-guard"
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

    hooks = { SessionStart = [{ hooks = [
      { type = "command", command = local.guard_program, args = [
        "remedy", "caches", "~/.cache/agent", "XDG_CACHE_HOME=xdg",
        "NPM_CONFIG_CACHE=npm", "PNPM_HOME=pnpm", "PIP_CACHE_DIR=pip", "UV_CACHE_DIR=uv", "CARGO_HOME=cargo",
        "GOCACHE=go-build", "GOPATH=go", "GOMODCACHE=go/pkg/mod", "GOLANGCI_LINT_CACHE=golangci-lint",
      ] },
      { type = "command", command = local.guard_program, args = ["remedy", "maven"] },
    ] }] }
  }
}

# Gives away: fetch, push, and opening, editing and answering a pull request run outside the sandbox, with the person's credentials.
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

      # It makes git add -A, git stash -u, branching from a remote and gh pr create with a here-document work.
      hooks = {
        SessionStart = [{ hooks = [{ type = "command", command = local.guard_program, args = ["remedy", "git"] }] }]
        PreToolUse = [{ matcher = "Bash", hooks = [
          { type = "command", command = local.guard_program, args = ["remedy", "git"], onFailure = "continue" },
        ] }]
      }
    }
  }
}

# Gives away: any script can read all that the person's tokens can, and can learn a token if its host repeats a request's body.
# The tokens MUST BE READ-ONLY: with one that can write, a script pushes and merges without a prompt. It cannot work beside "proxy".
# A person sets AGENT_GIT_TOKEN, AGENT_GIT_BASIC (base64 of user:token) and, for the npm mirror, AGENT_NPM_TOKEN.
fragment "git-reads" {
  on "macos" "linux" {
    managed = {
      sandbox = {
        network = { allowedDomains = concat(local.git_hosts, [local.mirrors.npm]), tlsTerminate = { onlyWhereNeeded = true } }

        # Commands see false values. The sandbox's proxy puts the real ones into requests to these hosts alone.
        credentials = { envVars = [
          { name = "AGENT_GIT_TOKEN", mode = "mask", injectHosts = local.git_hosts },
          { name = "AGENT_GIT_BASIC", mode = "mask", injectHosts = local.git_hosts },
          { name = "AGENT_NPM_TOKEN", mode = "mask", injectHosts = [local.mirrors.npm] },
        ] }
      }
      hooks = { SessionStart = [{ hooks = [
        { type = "command", command = local.guard_program, args = ["remedy", "git-reads", local.git_host, local.mirrors.npm] },
      ] }] }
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
