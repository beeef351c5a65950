# Approved fragments that connect the client to your services. No starter includes them yet.

# Gives away: the proxy carries all the client's traffic, and that of sandboxed commands.
fragment "proxy" {
  managed = { env = { HTTPS_PROXY = "http://proxy.example.com:3128", NO_PROXY = "localhost,127.0.0.1" } }
}

# Gives away: the collector learns who uses which tools, when and at what cost. Prompts stay out.
fragment "telemetry" {
  managed = {
    env = {
      CLAUDE_CODE_ENABLE_TELEMETRY = "1"
      OTEL_METRICS_EXPORTER        = "otlp"
      OTEL_LOGS_EXPORTER           = "otlp"
      OTEL_EXPORTER_OTLP_PROTOCOL  = "http/protobuf"
      OTEL_EXPORTER_OTLP_ENDPOINT  = "https://otel.example.com:4318"
    }
  }
}

# Gives away: prompts and code go to your AWS account, and the sign-in command runs outside the sandbox.
fragment "bedrock" {
  managed = {
    env            = { CLAUDE_CODE_USE_BEDROCK = "1", AWS_REGION = "us-east-1", AWS_PROFILE = "claude" }
    awsAuthRefresh = "aws sso login --profile claude"
  }
}

# Gives away: the gateway sees prompts and code, and the program that prints its key runs outside the sandbox.
fragment "gateway" {
  managed = {
    env          = { ANTHROPIC_BASE_URL = "https://llm.example.com" }
    apiKeyHelper = "example-llm-token"
  }
}

# For the client's own gateway, `claude gateway`. Gives away: it sees prompts and code, and the policy that it serves replaces this one.
fragment "gateway-sign-in" {
  managed = { forceLoginMethod = "gateway", forceLoginGatewayUrl = "https://gateway.example.com" }
}
