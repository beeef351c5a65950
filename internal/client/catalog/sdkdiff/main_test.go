package main

import (
	"slices"
	"testing"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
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
	var keys []catalog.Key
	for _, path := range []string{"model", "rules", "rules[].host", "open", "retired"} {
		keys = append(keys, catalog.Key{Path: path, Published: true})
	}
	got := compare(append(keys, catalog.Key{Path: "neverPublished"}), settingsKeys(declarations))
	if want := []string{"- retired", "+ fresh", "+ rules.port"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
