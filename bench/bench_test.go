package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func sources(members []member) []compiler.Source {
	var all []compiler.Source
	for _, m := range members {
		all = append(all, compiler.Source{Path: m.name + ".hcl", Data: []byte(m.hcl())})
	}
	return all
}

func BenchmarkCompile(b *testing.B) {
	for _, profiles := range []int{1_000, 10_000} {
		b.Run(fmt.Sprint(profiles), func(b *testing.B) {
			policy := sources(fleet(profiles))
			b.ReportAllocs()
			for b.Loop() {
				if result, err := compiler.Load(policy, time.Time{}).Compile(); err != nil || len(result.Files) != profiles {
					b.Fatal(err, result.Diagnostics)
				}
			}
		})
	}
}

func shaped(t testing.TB, shape string, size int) policytest.Files {
	t.Helper()
	files, err := shapeFiles(shape, size)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// A shape with an error would end early, and seem fast.
func TestEveryShapeButUnknownCompiles(t *testing.T) {
	for _, template := range shapes.Templates() {
		name := strings.TrimSuffix(template.Name(), ".tmpl")
		result, err := shaped(t, name, 3).Load().Compile()
		if built := len(result.Files) > 0; err != nil || built != (name != "unknown") {
			t.Errorf("%s: %v, %+v", name, err, result.Diagnostics)
		}
	}
}

func BenchmarkShapes(b *testing.B) {
	sizes := map[string]int{"company": 1000, "reopened": 300, "tests": 300, "chain": 40, "domains": 5000, "unknown": 5000, "heredoc": 10000}
	for name, size := range sizes {
		b.Run(name, func(b *testing.B) {
			policy := shaped(b, name, size)
			for b.Loop() {
				if _, err := policy.Load().Compile(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
