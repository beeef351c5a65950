package emit

import (
	"bytes"
	"embed"
	"fmt"
	"sync"
	"text/template"
	"unicode/utf16"

	"github.com/ccfleet/ccfleet/internal/dist"
)

//go:embed macos windows
var installScripts embed.FS

var installTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"sha256": dist.Digest}).ParseFS(installScripts, "*/*.tmpl"))
})

// installer is what an install script needs to know. A profile's name is safe in any quoting, and
// no line of a JSON file can end a here-document or a here-string: each starts with a space or a brace.
type installer struct {
	Profile       string
	Guard         bool
	Settings, MCP []byte // MCP is nil if the profile has no such file
	Registry      []byte
}

func (o *output) installer() installer {
	p := o.profile
	i := installer{Profile: p.Name, Guard: o.needsGuard()}
	if p.MCP != nil {
		i.MCP = managedMCP(p)
	}
	return i
}

func (i installer) render(script string) []byte {
	var out bytes.Buffer
	if err := installTemplates().ExecuteTemplate(&out, script+".tmpl", i); err != nil {
		panic(err) // the templates are ours, and the tests render each
	}
	return out.Bytes()
}

// asciiJSON respells JSON in ASCII, which survives every code page between here and the client.
func asciiJSON(data []byte) []byte {
	if !bytes.ContainsFunc(data, func(r rune) bool { return r > '~' }) {
		return data
	}
	var out []byte
	for _, unit := range utf16.Encode(bytes.Runes(data)) {
		if unit > '~' {
			out = fmt.Appendf(out, `\u%04x`, unit)
		} else {
			out = append(out, byte(unit))
		}
	}
	return out
}
