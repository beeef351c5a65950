package dist

import (
	"bytes"
	_ "embed" // for the script
	"io/fs"
	"strings"
	"sync"
	"text/template"

	"github.com/ccfleet/ccfleet/internal/shell"
)

// KeptSuffix ends the name under which an installer keeps a file that was there before its own.
const KeptSuffix = ".before-ccfleet"

// KeepScript defines the shell functions by which the installers for Linux and macOS keep such files, and put them back.
//
//go:embed keep.sh
var KeepScript string

// Templates returns a function that renders the embedded templates that match a pattern. They are parsed at the first call.
// A template must pass users' text through shellWord or shellPath, unless that text has a form that is safe unquoted.
func Templates(files fs.FS, pattern string) func(name string, data any) []byte {
	parsed := sync.OnceValue(func() *template.Template {
		sha256 := func(text string) string { return Digest([]byte(text)) }
		functions := template.FuncMap{"shellWord": shell.Quote, "shellPath": shellPath, "sha256": sha256}
		return template.Must(template.New("").Funcs(functions).ParseFS(files, pattern))
	})
	return func(name string, data any) []byte {
		var out bytes.Buffer
		if err := parsed().ExecuteTemplate(&out, name, data); err != nil {
			panic(err) // the templates are ours, and the tests render each
		}
		return out.Bytes()
	}
}

// shellPath quotes a path for a launcher, which has the home directory in $home.
func shellPath(path string) string {
	if inHome, ok := strings.CutPrefix(path, "~"); ok {
		return `"$home"` + shell.Quote(inHome)
	}
	return shell.Quote(path)
}
