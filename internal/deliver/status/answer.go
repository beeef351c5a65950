package status

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/inventory"
)

// answerStart opens the evidence in an answer for an MDM. The rest is NAME=value words and a closing bracket.
const answerStart = "[ccfleet "

type answerField struct {
	name  string
	value *string
}

func (v *verdict) fields() []answerField {
	return []answerField{
		{"system", &v.system}, {"machine", &v.machine}, {"client", &v.client}, {"held", &v.held}, {"profile", &v.profile},
		{"compared", &v.compared}, {"revision", &v.revision}, {"files", &v.files}, {"own", &v.ownFiles}, {"settings", &v.settings},
		{"drift", &v.drift}, {"other", &v.other},
	}
}

// Answer spells what status needs of a result, for an MDM to store. It has no character that CSV, XML or JSON would quote.
func Answer(r result.Verification) string {
	r.Diagnostics = slices.Clone(r.Diagnostics)
	for i, d := range r.Diagnostics { // a check's name is shorter, and holds no path
		r.Diagnostics[i].File, r.Diagnostics[i].Summary = "", d.Check
	}
	v := summarise(r)
	if v.compared == v.profile {
		v.compared = ""
	}
	words := []string{"time=" + timestamp(v.at)}
	for _, field := range v.fields() {
		if *field.value != "" {
			words = append(words, field.name+"="+url.QueryEscape(*field.value))
		}
	}
	if first := firstToEnd(v.exceptions); first.Name != "" {
		words = append(words, "exception="+url.QueryEscape(first.Name), "expires="+url.QueryEscape(first.Expires))
	}
	return answerStart + strings.Join(words, " ") + "]"
}

// parseAnswer reads what follows answerStart.
func parseAnswer(text string) (v verdict, err error) {
	words, _, whole := strings.Cut(text, "]")
	values, err := url.ParseQuery(strings.Join(strings.Fields(words), "&"))
	for _, field := range v.fields() {
		*field.value = values.Get(field.name)
	}
	if values.Has("expires") {
		v.exceptions = []result.HeldException{{Name: values.Get("exception"), Expires: values.Get("expires")}}
	}
	var timeErr error
	v.at, timeErr = time.Parse(time.RFC3339, values.Get("time"))
	if !whole || err != nil || timeErr != nil || !slices.Contains([]string{heldStamp, heldEdited, heldBuild, heldOther, heldNone}, v.held) {
		return v, errors.New("the answer of verify is cut short or damaged")
	}
	return v, nil
}

// bareAnswer matches an answer without evidence: from an earlier release, or from a host where verify could not run.
var bareAnswer = regexp.MustCompile(`^(<result>)?(not )?compliant:|^\{\s*"Compliant"\s*:`)

// addExport takes in an MDM's export. A row without an answer is a host that has reported nothing.
func (f *Fleet) addExport(file string, table *inventory.Table) {
	var unanswered []inventory.Row
	seen, hosts, answers := map[string]int{}, table.Columns[inventory.Name][0], -1
	fault := table.Each(func(row inventory.Row) {
		name := inventory.Cell(row.Cells, hosts)
		var e *evidence
		for column, cell := range row.Cells {
			if _, answer, found := strings.Cut(cell, answerStart); found {
				v, err := parseAnswer(answer)
				if e, answers = f.builds.weigh(v), column; err != nil {
					f.Skip(file, row.Line, err.Error())
					return
				}
			} else if e == nil && strings.Contains(cell, "ompliant") && bareAnswer.MatchString(cell) {
				e = &evidence{by: byVerify, state: result.Unrecognised, detail: "its answer has no date and names no build: " + cell}
				e.misdated = strings.Contains(cell, "not compliant") || strings.Contains(cell, "false")
			}
		}
		switch {
		case name == "" || row.Doubt != "" && e == nil:
			f.Skip(file, row.Line, cmp.Or(row.Doubt, "the row names no host"))
		case e == nil:
			unanswered = append(unanswered, row)
		default:
			// An export has a row for each machine, so a name that comes again is another's.
			if seen[inventory.Key(name)]++; seen[inventory.Key(name)] > 1 && e.machine == "" {
				e.twin = strconv.Itoa(seen[inventory.Key(name)])
			}
			e.name, e.file, e.line = strings.Clone(name), file, row.Line
			f.add(e)
		}
	})
	if fault != nil {
		f.Skip(file, fault.Line, fault.Cause)
	} else if len(seen) == 0 && answers < 0 {
		f.Skip(file, 1, "no column of this table has an answer of verify; a list of hosts goes to --hosts")
		return
	}
	for _, row := range unanswered {
		if f.expect(strings.Clone(row.Cells[hosts])); inventory.Cell(row.Cells, answers) != "" {
			f.Skip(file, row.Line, "its cell holds something other than an answer of verify")
		}
	}
}
