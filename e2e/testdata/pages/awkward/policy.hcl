# Long names, markup as text, and one of each thing that a report can show.

fleet {
  organization    = "The International Consolidated Holdings and Settlement Company </title><img src=x>"
  bypass_profiles = ["throwaway_virtual_machines_for_nightly_regression_runs"]
}

profile "base" {
  abstract    = true
  description = "</script><img src=x onerror=\"document.title='broken'\">"
  protect { read = ["~/.ssh", "~/</td><img src=x>", "~/Library/Application Support/com.example.settlement/credentials/production/keys.json"] }
  guard { block = ["sudo"] }
  ignore "broad-allow" { reason = "The tools are trusted" }

  ban "INC-2027-0042-compromised-package-in-the-registry" {
    reason   = "See https://incidents.security.internal.example.com/2027/01/compromised-package/timeline?view=full&order=newest"
    commands = ["npx left-pad2 *"]
    hosts    = ["content-delivery.compromised-vendor.example.net"]
  }
  exception "rotation_of_deployment_keys_during_the_migration" {
    profiles = ["payments-settlement-and-reconciliation-europe-middle-east-africa"]
    owner    = "settlement.platform.engineering@subsidiary.example.com"
    reason   = "Keys are rotated by hand"
    expires  = "2027-01-20"
    drop     = { protect = { read = ["~/.ssh"] } }
  }
}

profile "payments-settlement-and-reconciliation-europe-middle-east-africa" {
  extends = "base"
  targets = ["macos", "windows"]
  managed = {
    permissions = { allow = shell(["npm test *"]) }
    sandbox = {
      enabled = true
      network = { allowedDomains = ["artifacts.continuous_integration.settlement.europe.internal.subsidiary.holdings.example.com"] }
    }
  }
}

profile "throwaway_virtual_machines_for_nightly_regression_runs" {
  isolation {
    external = "A throwaway VM"
    bypass   = true
  }
}

# A name with no separator is the one thing that may break anywhere.
profile "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx" { extends = "base" }

assignments {
  inventory = "inventory.csv"
  assign "payments-settlement-and-reconciliation-europe-middle-east-africa" { groups = ["payments"] }
}
