package tree

import (
	"fmt"
	"testing"
)

func TestDiff(t *testing.T) {
	for sides, want := range map[[2]string]string{
		{`{"a":1,"b":[{"x":1,"y":2}]}`, `{"b":[{"y":2,"x":1}],"a":1}`}: "",
		{`{"a":{"b":1,"c":2}}`, `{"a":{"b":"1","d":{"e":3}}}`}:         `a.b: 1 "1"; a.c: 2 unset; a.d.e: unset 3; `,
		{`{"a":[1,2]}`, `{"a":[2,1]}`}:                                 "a: [1,2] [2,1]; ",
		{`{}`, `{"a":{}}`}:                                             "a: unset {}; ",
		{`{"a":true}`, `{"a":{"b":1}}`}:                                `a: true {"b":1}; `,
	} {
		before, beforeErr := Decode([]byte(sides[0]))
		after, afterErr := Decode([]byte(sides[1]))
		if beforeErr != nil || afterErr != nil {
			t.Fatal(beforeErr, afterErr)
		}
		got := ""
		for _, change := range Diff(before, after) {
			got += fmt.Sprintf("%s: %s %s; ", change.Key(), change.Before, change.After)
		}
		if got != want || Equal(before, after) != (want == "") {
			t.Errorf("%s: %q, want %q", sides, got, want)
		}
	}
}
