package render

import (
	"cmp"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
)

// The part of SARIF 2.1.0 that findings need.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID   string    `json:"id"`
		Help sarifText `json:"help"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		RuleIndex int             `json:"ruleIndex"`
		Level     result.Severity `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
		Related   []sarifLocation `json:"relatedLocations,omitempty"`
	}
	sarifLocation struct {
		ID       int `json:"id,omitzero"`
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
		Message sarifText `json:"message,omitzero"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitzero"`
		EndColumn   int `json:"endColumn,omitzero"`
	}
)

// A viewer would make a link of "[text](target)" in a rule.
var sarifLinks = strings.NewReplacer("](", `\](`)

// SARIF prints the findings as a SARIF 2.1.0 log, for code scanning. GitHub rejects the whole log
// over one result without a location, so a finding about no file in particular is placed at the start of anchor.
func SARIF(w io.Writer, findings diag.List, anchor, version string) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	rules := []sarifRule{}
	for _, d := range findings {
		index := slices.IndexFunc(rules, func(rule sarifRule) bool { return rule.ID == d.Check })
		if index < 0 {
			index = len(rules)
			rules = append(rules, sarifRule{d.Check, sarifText{"For the reason and a remedy, run: ccfleet docs " + d.Check}})
		}
		found := sarifResult{RuleID: d.Check, RuleIndex: index, Level: d.Severity, Message: sarifText{sarifLinks.Replace(message(d))}}
		at := result.Related{File: cmp.Or(d.File, anchor), Line: d.Line, Column: d.Column, EndColumn: d.EndColumn}
		found.Locations = []sarifLocation{locate(0, at)}
		for i, related := range d.Related {
			if related.File != "" {
				found.Related = append(found.Related, locate(i+1, related))
			}
		}
		run.Results = append(run.Results, found)
	}
	run.Tool.Driver = sarifDriver{"ccfleet", cmp.Or(version, "unknown"), rules}
	return JSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func locate(id int, at result.Related) sarifLocation {
	uri := url.URL{Path: at.File}
	if filepath.IsAbs(at.File) {
		uri = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(at.File, "/")}
	}
	location := sarifLocation{ID: id, Message: sarifText{sarifLinks.Replace(at.Label)}}
	location.Physical.Artifact.URI = uri.String()
	location.Physical.Region = sarifRegion{max(at.Line, 1), at.Column, at.EndColumn}
	return location
}
