package main

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/ccfleet/ccfleet/compiler"
)

// BenchmarkFileBlocks compiles file blocks that nothing ships, that a profile lists, and that its hooks run.
func BenchmarkFileBlocks(b *testing.B) {
	const hook = `{ type = "command", command = file.f%d.path },` + "\n"
	for _, shape := range []struct{ name, source, around, each string }{
		{"unshipped", strings.Repeat("a line\r\n", 500_000), "/* %s */", "%d"},
		{"listed", "echo\n", "files = [%s]", `"f%d", `},
		{"hooks", "echo\n", "managed = { hooks = { Stop = [{ hooks = [%s] }] } }", hook},
	} {
		for _, blocks := range []int{1_000, 10_000} {
			b.Run(fmt.Sprint(shape.name, "/", blocks), func(b *testing.B) {
				files := compiler.WithFiles(".", fstest.MapFS{"run.sh": {Data: []byte(shape.source)}})
				body := fmt.Sprintf(shape.around, repeat(blocks, shape.each))
				policy := []compiler.Source{
					{Path: "files.hcl", Data: []byte(repeat(blocks, "file \"f%d\" {\nsource = \"run.sh\"\nexecutable = true\n}\n"))},
					{Path: "team.hcl", Data: []byte("profile \"team\" {\ntargets = [\"ansible\", \"macos\"]\n" + body + "\n}\n")},
				}
				b.ReportAllocs()
				for b.Loop() {
					if result, err := compiler.Load(policy, time.Time{}, files).Compile(); err != nil || result.Files == nil {
						b.Fatal(err, result.Diagnostics)
					}
				}
			})
		}
	}
}

// repeat fills in format with each number below count, and joins the results.
func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}
