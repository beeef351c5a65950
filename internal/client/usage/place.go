package usage

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

var windowsHome = regexp.MustCompile(`^[A-Za-z]:[\\/](?i:Users)[\\/]([^\\/]+)`)

// homeOf returns the home directory that a path lies in, with its owner's name, if it is in one of the usual places.
func homeOf(path string) (home, owner string) {
	for _, parent := range []string{"/home/", "/var/home/", "/Users/"} {
		rest, found := strings.CutPrefix(path, parent)
		if owner, _, _ := strings.Cut(rest, "/"); found && owner != "" && (parent != "/Users/" || owner != "Shared") {
			return strings.TrimRight(path[:len(parent)+len(owner)], `\/`), owner
		}
	}
	if path == "/root" || strings.HasPrefix(path, "/root/") || strings.HasPrefix(path, `/root\`) {
		return "/root", "root"
	}
	if match := windowsHome.FindStringSubmatch(path); match != nil && match[1] != "Public" {
		return match[0], match[1]
	}
	return "", ""
}

// pathStart matches what stands before an absolute path in a command or a URL.
const pathStart = `(^|[\s"'=:,;|&(<>@{]|file://|\s-\w)`

// anyHome also matches the ways in which WSL and Git Bash spell the homes of Windows.
var anyHome = regexp.MustCompile(pathStart +
	`(?:(?:(?:/var|/usr|/export)?/home|(?i:[a-z]:|(?:/mnt)?/[a-z])?[\\/]+Users|(?i:[a-z]:[\\/]+users))[\\/]+[^\s\\/"'=:,;|&()<>]+|/root\b)`)

// WithTilde writes the call's home directory in a text as ~, and so any other that is in one of the usual places.
func (c Call) WithTilde(text string) string {
	if home := strings.TrimRight(c.Home, `\/`); home != "" && strings.Contains(text, home) {
		own := regexp.MustCompile(pathStart + regexp.QuoteMeta(strings.ToValidUTF8(home, "")) + `([^\w.-]|$)`)
		text = own.ReplaceAllString(text, "$1~$2")
	}
	if !strings.ContainsAny(text, `/\`) { // the search is slow
		return text
	}
	return anyHome.ReplaceAllString(text, "$1~")
}

// systems has the names that Node.js, OpenTelemetry, ccfleet and people give each system.
var systems = map[string]catalog.System{
	"linux": catalog.Linux, "wsl": catalog.Linux, "windows": catalog.Windows, "win32": catalog.Windows,
	"macos": catalog.MacOS, "darwin": catalog.MacOS, "mac": catalog.MacOS, "osx": catalog.MacOS,
}

// systemOf reads a system's name, or tells it from a directory if there is none. A name that it does not know stays as it is.
func systemOf(name, directory string) string {
	switch {
	case name != "":
		return cmp.Or(string(systems[strings.ToLower(name)]), name)
	case strings.HasPrefix(directory, "/Users/"), strings.HasPrefix(directory, "/Volumes/"):
		return string(catalog.MacOS)
	case len(directory) > 2 && directory[1] == ':', strings.HasPrefix(directory, `\\`):
		return string(catalog.Windows)
	}
	return ""
}
