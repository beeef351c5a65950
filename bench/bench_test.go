package main

import (
	"fmt"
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

// A shape with an error would end early, and seem fast.
func TestEveryShapeButUnknownCompiles(t *testing.T) {
	for name := range shapes {
		result, err := policytest.Files(shapeFiles(shapes[name](3))).Load().Compile()
		if built := len(result.Files) > 0; err != nil || built != (name != "unknown") {
			t.Errorf("%s: %v, %+v", name, err, result.Diagnostics)
		}
	}
}

func BenchmarkShapes(b *testing.B) {
	sizes := map[string]int{"company": 1000, "reopened": 300, "tests": 300, "chain": 40, "domains": 5000, "unknown": 5000, "heredoc": 10000}
	for name, size := range sizes {
		b.Run(name, func(b *testing.B) {
			policy := policytest.Files(shapeFiles(shapes[name](size)))
			for b.Loop() {
				if _, err := policy.Load().Compile(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
