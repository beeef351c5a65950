package compiler

import (
	"github.com/ccfleet/ccfleet/compiler/internal/resolve"
	"github.com/ccfleet/ccfleet/internal/diag"
)

var testFailed = diag.Define("test-failed", diag.Error)

func runTests(p *resolve.Profile) diag.List {
	var findings diag.List
	for _, test := range p.Source.Tests {
		findings.Add(testFailed, test.Pos, "this release cannot run test blocks").Detail("Remove it.")
	}
	return findings
}
