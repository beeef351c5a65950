profile "mobile" {
  extends = "developer"
  include = ["swiftformat", "jira", "github"]
  targets = local.delivery

  managed = {
    env         = { OTEL_RESOURCE_ATTRIBUTES = "team=mobile" }
    permissions = { allow = shell(["xcodebuild *", "swift test *", "./gradlew test *"]) }
  }

  on "macos" "linux" {
    managed = { sandbox = { network = { allowedDomains = ["pods.acme.example"] } } }
  }
}
