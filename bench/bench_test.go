package main

import (
	"fmt"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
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
				if result, err := compiler.Compile(policy, compiler.Options{}); err != nil || len(result.Files) != profiles {
					b.Fatal(err, result.Diagnostics)
				}
			}
		})
	}
}
