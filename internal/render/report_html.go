package render

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/text"
)

var (
	//go:embed page/report.html.tmpl
	pageTemplate string
	//go:embed page/report.css
	pageStyle string
	//go:embed page/report.js
	pageScript string
)

// AuditHTML prints the report as one page.
func AuditHTML(w io.Writer, a result.Audit) error { return writePage(w, pageTemplate, a) }

// writePage prints a page that loads nothing, and whose content policy lets only its own script and style run.
func writePage[Data any](w io.Writer, source string, data Data) error {
	page := template.Must(template.New("report").Funcs(template.FuncMap{
		"plain":  Printable,
		"join":   func(names []string) string { return strings.Join(names, ", ") },
		"names":  text.Some,
		"system": func(system string) string { return catalog.System(system).Name() },
		"count":  text.Count,
		"number": number,
		"style":  func() template.CSS { return template.CSS(pageStyle) },
		"script": func() template.JS { return template.JS(pageScript) },
		"contentPolicy": func() string {
			return "default-src 'none'; base-uri 'none'; " +
				"form-action 'none'; style-src " + digest(pageStyle) + "; script-src " + digest(pageScript)
		},
	}).Parse(source))
	out := bufio.NewWriter(w)
	return errors.Join(page.Execute(out, data), out.Flush())
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
