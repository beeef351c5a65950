package resolve_test

import (
	"testing"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func TestStampTelemetryNamesEachProfile(t *testing.T) {
	const profiles = `
		fragment "eu" {}
		profile "plain" {}
		profile "pinned" { floor = { env = { OTEL_RESOURCE_ATTRIBUTES = "team=web, ccfleet.profile=old," } } }
		profile "child" {
		  extends  = "pinned"
		  variants = ["eu"]
		}`
	const file, key = "/managed-settings.json", "env.OTEL_RESOURCE_ATTRIBUTES"
	stamped := policytest.Compile(t, "fleet { stamp_telemetry = true }", profiles)
	policytest.WantErrors(t, stamped, "")
	policytest.WantValue(t, stamped, "plain"+file, key, `"ccfleet.profile=plain"`)
	policytest.WantValue(t, stamped, "child.eu"+file, key, `"team=web,ccfleet.profile=child.eu"`)
	policytest.WantValue(t, policytest.Compile(t, "fleet { stamp_telemetry = false }", profiles), "plain"+file, key, "null")
}
