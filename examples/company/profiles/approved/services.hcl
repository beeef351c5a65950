# The company's own services.

locals {
  collector = "otel.acme.example:4317"
  gateway   = "llm.acme.example"
  region    = "us-east-1"
}

fragment "proxy" {
  managed = { env = { HTTPS_PROXY = "http://proxy.acme.example:3128", NO_PROXY = "localhost,.acme.example" } }
}

# The company's certificate authority, which is on every machine already.
fragment "authority" {
  on "macos" "linux" { managed = { env = { NODE_EXTRA_CA_CERTS = "/opt/acme/ca.pem" } } }
  on "windows" { managed = { env = { NODE_EXTRA_CA_CERTS = "C:\\ProgramData\\Acme\\ca.pem" } } }
}

fragment "telemetry" {
  managed = {
    env = {
      CLAUDE_CODE_ENABLE_TELEMETRY = "1"
      OTEL_METRICS_EXPORTER        = "otlp"
      OTEL_LOGS_EXPORTER           = "otlp"
      OTEL_EXPORTER_OTLP_PROTOCOL  = "grpc"
      OTEL_EXPORTER_OTLP_ENDPOINT  = "https://${local.collector}"
    }
  }
}

fragment "bedrock" {
  managed = {
    env            = { CLAUDE_CODE_USE_BEDROCK = "1", AWS_REGION = local.region, AWS_PROFILE = "claude" }
    awsAuthRefresh = "aws sso login --profile claude"
  }
}

fragment "gateway" {
  managed = {
    env          = { ANTHROPIC_BASE_URL = "https://${local.gateway}" }
    apiKeyHelper = "acme-llm-token"
  }
}

fragment "jira" {
  mcp = { jira = { type = "http", url = "https://jira.acme.example/mcp" } }
}
