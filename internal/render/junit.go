package render

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/secret"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

func (s *junitSuite) add(c junitCase) {
	if s.Cases, s.Tests = append(s.Cases, c), s.Tests+1; c.Failure != nil {
		s.Failures++
	}
}

// JUnit prints a suite for each profile, and one more if there are faults other than failed cases.
func JUnit(w io.Writer, suites []result.ProfileTests, faults diag.List) error {
	var document struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, s := range suites {
		written := junitSuite{Name: s.Profile}
		if s.System != "" {
			written.Name += " on " + s.System
		}
		for _, c := range s.Cases {
			written.add(junitCase{
				secret.Mask(fmt.Sprintf("%s %s in %s", c.Expected, c.Call, c.Mode)), s.Profile + "." + c.Test, c.File, c.Line, failureOf(c),
			})
		}
		document.Suites = append(document.Suites, written)
	}
	checks := junitSuite{Name: "checks"}
	for _, d := range faults {
		checks.add(junitCase{d.Summary, d.Check, d.File, d.Line, &junitFailure{d.Summary, d.Detail}})
	}
	if checks.Tests > 0 {
		document.Suites = append(document.Suites, checks)
	}
	encoded, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	}
	return err
}

func failureOf(c result.TestCase) *junitFailure {
	if c.Passed() {
		return nil
	}
	message := fmt.Sprintf("expected %s, got %s", c.Expected, c.Verdict)
	if c.Client != "" {
		message += "; the client: " + c.Client
	}
	return &junitFailure{message, secret.Mask(c.Reason)}
}
