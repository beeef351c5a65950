package render

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"regexp"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
)

var (
	//go:embed page/*.tmpl
	pages embed.FS
	//go:embed page/report.css
	pageStyle string
	//go:embed page/report.js
	pageScript string
)

// reportFuncs are for the templates of both Markdown and HTML.
var reportFuncs = template.FuncMap{
	"join": strings.Join, "names": text.Some, "count": text.Count, "number": number,
	"system":    func(system string) string { return catalog.System(system).Name() },
	"byTopic":   groupBy(func(s result.Statement) string { return s.Topic }),
	"bySystems": groupBy(func(s result.Statement) string { return s.Systems }),
	"byControl": groupBy(func(s result.Statement) string { return s.Control }),
}

func groupBy(key func(result.Statement) string) func([]result.Statement) [][]result.Statement {
	return func(all []result.Statement) [][]result.Statement { return lists.Group(all, key) }
}

// AuditHTML prints the report as one page.
func AuditHTML(w io.Writer, a result.Audit) error {
	concerns, classes, reached := map[string][]result.Concern{}, map[string]string{}, map[string]int{}
	for _, c := range a.Attention {
		// What most profiles share is marked quietly in the tables, so that what sets one apart stands out.
		classes[c.Kind], reached[c.Kind] = c.Priority, reached[c.Kind]+len(c.Profiles)
		if reached[c.Kind] > max(3, len(a.Profiles)/2) {
			classes[c.Kind] += " common"
		}
		for _, name := range c.Profiles {
			concerns[name] = append(concerns[name], c)
		}
	}
	return writePage(w, "report.html.tmpl", struct {
		result.Audit
		ConcernsOf map[string][]result.Concern
		ClassOf    map[string]string
	}{a, concerns, classes})
}

// writePage prints a page that loads nothing, and whose content policy lets only its own script and style run.
func writePage[Data any](w io.Writer, name string, data Data) error {
	page := template.New(name).Funcs(reportFuncs).Funcs(template.FuncMap{
		"plain":  Printable,
		"text":   wrappable,
		"list":   func(names ...string) []string { return names },
		"style":  func() template.CSS { return template.CSS(pageStyle) },
		"script": func() template.JS { return template.JS(pageScript) },
		"contentPolicy": func() string {
			return "default-src 'none'; base-uri 'none'; " +
				"form-action 'none'; style-src " + digest(pageStyle) + "; script-src " + digest(pageScript)
		},
	})
	return execute(w, template.Must(page.ParseFS(pages, "page/"+name, "page/shared.html.tmpl")).Execute, data)
}

func execute[Data any](w io.Writer, template func(io.Writer, any) error, data Data) error {
	out := bufio.NewWriter(w)
	return errors.Join(template(out, data), out.Flush())
}

var (
	longWord = regexp.MustCompile(`\S{15,}`)
	// A file's name keeps its extension and its line.
	breaks = strings.NewReplacer(".hcl:", ".hcl:", ".json:", ".json:", "://", "://<wbr>", "/", "/<wbr>", `\`, `\<wbr>`, ".", ".<wbr>",
		"_", "_<wbr>", "@", "@<wbr>", ",", ",<wbr>", "=", "=<wbr>", "?", "?<wbr>", "&amp;", "&amp;<wbr>")
)

// wrappable escapes any text for a page. A long name, path or address stays whole if it fits a line, and otherwise wraps at its separators.
func wrappable(s string) template.HTML {
	return template.HTML(longWord.ReplaceAllStringFunc(template.HTMLEscapeString(Printable(s)), func(word string) string {
		return "<span>" + breaks.Replace(word) + "</span>"
	}))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
