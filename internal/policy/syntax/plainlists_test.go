package syntax

import (
	"reflect"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// listForms says of each text whether its lists can be filled in.
var listForms = map[string]bool{
	`a = ["Bash(ls *)", "$defaults", "100%", "$$", "]", "[", "# x"]`: true,
	"b \"é\" {\n\ta = { é = [\n\t\t\"x\",\n\n  \"y\",\n] }\n}\n":     true,
	`a = "${join(",", ["x"])}"`:                                      true,
	`a = [for x in concat(["x"], [["y"]]) : x]`:                      true,
	`a = ["x" "y"]`:           false,
	`a = ["x",, "y"]`:         false,
	`a = ["${x}"]`:            false,
	`a = local.b["x"]`:        false,
	`a = ["x"] # ["y"]`:       false,
	`a = concat("[", "]")`:    false,
	`a = f("[", ", ", "]")`:   false,
	"a = <<E\n[\"x\"]\nE\n":   false,
	`a = /* ["*/ 1 /*"] */ 2`: false,
}

func TestOnlyRealListsAreFilledIn(t *testing.T) {
	for text, want := range listForms {
		if got := parseAroundLists([]byte(text), "a.hcl") != nil; got != want {
			t.Errorf("%s: %t, want %t", text, got, want)
		}
	}
}

func FuzzFilledListsAreWhatHCLParses(f *testing.F) {
	for text := range listForms {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if len(text) >= smallFile {
			return
		}
		if body := parseAroundLists(text, "a.hcl"); body != nil {
			if file, problems := hclsyntax.ParseConfig(text, "a.hcl", hcl.InitialPos); problems.HasErrors() ||
				!reflect.DeepEqual(file.Body, body) {
				t.Errorf("hcl reads this otherwise: %v", problems)
			}
		}
	})
}
