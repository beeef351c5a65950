# Who gets which profile, and in what order a change reaches them.

assignments {
  inventory = "../inventory.csv"
  columns   = { groups = "Department" }

  # The first match wins: whoever handles card data gets the regulated profile, whatever else they do.
  assign "payments.bedrock" {
    groups = ["payments"]
    under  = "regulated"
  }
  assign "contractors.gateway" { groups = ["contractors"] }
  assign "security.bedrock" { groups = ["security"] }
  assign "infra.bedrock" { groups = ["infra"] }
  assign "data.bedrock" { groups = ["data"] }
  assign "mobile.bedrock" { groups = ["mobile"] }
  assign "web.bedrock" { groups = ["web"] }
  assign "support.gateway" {} # everyone else

  ring "pilot" {
    groups  = ["infra"]
    percent = 5
  }
  ring "early" { percent = 25 }
}
