package main

import (
	"slices"
	"testing"

	"github.com/ccfleet/ccfleet/schema"
)

func TestCompare(t *testing.T) {
	const declarations = `interface Before { other?: string; }
export declare interface Settings {
    /** A comment with a brace {. */
    model?: string;
    rules?: ({
        host: string;
    } | {
        port?: number;
        [k: string]: unknown;
    })[];
    open?: {
        anything?: string;
    };
    fresh?: boolean;
}
interface After {
    late?: string;
}`
	var keys []schema.Key
	for _, path := range []string{"model", "rules", "rules[].host", "open", "retired"} {
		keys = append(keys, schema.Key{Path: path, Published: true})
	}
	got := compare(append(keys, schema.Key{Path: "neverPublished"}), settingsKeys(declarations))
	if want := []string{"- retired", "+ fresh", "+ rules.port"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
