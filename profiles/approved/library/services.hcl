# Approved fragments that connect the client to your services. No starter includes them yet.
# This file is ccfleet's. Your own values are in ../company.hcl.

# Gives away: the proxy carries all the client's traffic, and that of sandboxed commands.
fragment "proxy" {
  managed = { env = { HTTPS_PROXY = local.proxy.url, NO_PROXY = local.proxy.direct } }
}

# Gives away: the collector learns who uses which tools, when and at what cost. Prompts stay out.
fragment "telemetry" {
  managed = {
    env = {
      CLAUDE_CODE_ENABLE_TELEMETRY = "1"
      OTEL_METRICS_EXPORTER        = "otlp"
      OTEL_LOGS_EXPORTER           = "otlp"
      OTEL_EXPORTER_OTLP_PROTOCOL  = local.telemetry.protocol
      OTEL_EXPORTER_OTLP_ENDPOINT  = local.telemetry.url
    }
  }
}

# Gives away: prompts and code go to your AWS account, and the sign-in command runs outside the sandbox.
fragment "bedrock" {
  managed = {
    env            = { CLAUDE_CODE_USE_BEDROCK = "1", AWS_REGION = local.bedrock.region, AWS_PROFILE = local.bedrock.profile }
    awsAuthRefresh = "aws sso login --profile ${local.bedrock.profile}"
  }
}

# Gives away: the gateway sees prompts and code, and the program that prints its key runs outside the sandbox.
fragment "gateway" {
  managed = {
    env          = { ANTHROPIC_BASE_URL = local.gateway.url }
    apiKeyHelper = local.gateway.key_helper
  }
}

# For the client's own gateway, `claude gateway`. Gives away: it sees prompts and code, and the policy that it serves replaces this one.
fragment "gateway-sign-in" {
  managed = { forceLoginMethod = "gateway", forceLoginGatewayUrl = local.gateway_sign_in.url }
}
