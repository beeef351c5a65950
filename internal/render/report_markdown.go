package render

import (
	"io"
	"strconv"
	"strings"
	"text/template"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// controlNames are the columns of an audit that has no calls.
var controlNames = result.Audit{}.Columns()

// AuditMarkdown prints the audit as a page with tables.
func AuditMarkdown(w io.Writer, a result.Audit) error {
	page := template.New("report.md.tmpl").Funcs(reportFuncs).Funcs(template.FuncMap{
		"code": code, "prose": prose, "sentence": sentence, "destinations": destinations, "branches": branches,
		"controls": func(p result.AuditedProfile) []result.Cell { return p.Cells()[:len(controlNames)] },
		"errors": func(errors diag.List) string {
			var out strings.Builder
			writeErrors(&out, "The policy has %s, and does not build.", errors)
			return out.String()
		},
	})
	return execute(w, template.Must(page.ParseFS(pages, "page/report.md.tmpl")).Execute, a)
}

// sentence is prose that keeps plain words out of code: it takes each word by itself up to a colon, and the list after that as a whole.
func sentence(text string) string {
	head, list, listed := strings.Cut(text, ": ")
	head = strings.Join(lists.Map(strings.Fields(head), prose), " ")
	if !listed {
		return head
	}
	return head + ": " + code(strings.TrimSuffix(list, ".")) + "."
}

// number spells a count that may be unknown.
func number(count *int) string {
	if count == nil {
		return ""
	}
	return strconv.Itoa(*count)
}

// branches writes trees as nested lists.
func branches(margin string, trees []result.Branch) string {
	var out strings.Builder
	for _, b := range trees {
		out.WriteString(margin + "- " + strings.TrimSpace(code(b.Name)+" "+b.Role()) + "\n" + branches(margin+"  ", b.Children))
	}
	return out.String()
}

// sharedDestination is an address with the profiles that send to it.
type sharedDestination struct {
	Address, By string
	Profiles    []string
}

func destinations(profiles []result.AuditedProfile) (all []sharedDestination) {
	index := map[[2]string]int{}
	for _, p := range profiles {
		for _, d := range p.Destinations {
			i, listed := index[[2]string{d.Address, d.By}]
			if !listed {
				i, index[[2]string{d.Address, d.By}] = len(all), len(all)
				all = append(all, sharedDestination{Address: d.Address, By: d.By})
			}
			all[i].Profiles = append(all[i].Profiles, p.Name)
		}
	}
	return all
}
