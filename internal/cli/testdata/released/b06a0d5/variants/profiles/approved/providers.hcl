fragment "bedrock" { managed = { env = { CLAUDE_CODE_USE_BEDROCK = "1", AWS_REGION = "eu-west-1" } } }
fragment "gateway" { managed = { env = { ANTHROPIC_BASE_URL = "https://gateway.example.com" } } }
