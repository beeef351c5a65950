profile "data" {
  description = "Pipelines and notebooks"
  extends     = "developers"

  managed = {
    permissions = {
      allow = ["Bash(pytest *)", "Bash(aws s3 ls *)"]
      ask   = ["Bash(dbt run *)"]
    }
    sandbox = { network = { allowedDomains = ["pypi.example.com"] } }
  }
}
