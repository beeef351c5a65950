profile "web" {
  description = "The storefront and the design system"
  extends     = "developers"
  include     = ["node"]

  managed = {
    permissions = { defaultMode = "auto" }
  }
}
