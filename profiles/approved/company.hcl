# Your company's own values. The profiles and library/ use them, and `ccfleet init --upgrade` never changes them.
# Have your security team own this directory (CODEOWNERS). Put fragments of your own in another file beside this one.

locals {
  # Whom to ask. It stands under every refusal.
  help = "Ask in #agent-help."

  # Your package mirrors, your git host, and your organisation's name there.
  mirrors   = { npm = "npm.example.com", pypi = "pypi.example.com", go = "goproxy.example.com" }
  git_host  = "git.example.com"
  git_owner = "example-corp"

  # Each of these counts only where a profile includes the fragment of the same name.
  proxy           = { url = "http://proxy.example.com:3128", direct = "localhost,127.0.0.1" }
  telemetry       = { url = "https://otel.example.com:4318", protocol = "http/protobuf" }
  bedrock         = { region = "us-east-1", profile = "claude" }
  gateway         = { url = "https://llm.example.com", key_helper = "example-llm-token" }
  gateway_sign_in = { url = "https://gateway.example.com" }
}
