package render_test

import (
	"bytes"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/render"
)

func TestEverySARIFResultHasAFileAndALine(t *testing.T) {
	var out bytes.Buffer
	findings := diag.List{{Check: "a"}, {Check: "b", File: "whole.json"}, {Check: "c", File: "git:main:p/a b.hcl", Line: 7}}
	if err := render.SARIF(&out, findings, "p/first.hcl", "1"); err != nil {
		t.Fatal(err)
	}
	got := gjson.GetBytes(out.Bytes(), "runs.0.results.#.locations.0.physicalLocation.[artifactLocation.uri,region.startLine]").Raw
	if want := `[["p/first.hcl",1],["whole.json",1],["./git:main:p/a%20b.hcl",7]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
