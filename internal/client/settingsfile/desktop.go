package settingsfile

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var desktopFile = diag.Define("desktop-file", diag.Warning)

// OfDesktop returns a finding if a file configures Claude Desktop, and holds nothing for the client. Otherwise it returns nil.
func OfDesktop(file text.File) (found diag.List) {
	const domain, registry = "com.anthropic.claudefordesktop", `\policies\claude]`
	settings, _ := Read(file, catalog.Managed)
	isDesktops := func(field tree.Field) bool { return catalog.IsDesktopKey(field.Name) }
	isClients := func(field tree.Field) bool { return catalog.Lookup(field.Name) != nil && !isDesktops(field) }
	onlyDesktops := func(field tree.Field) bool { return isDesktops(field) && catalog.Lookup(field.Name) == nil }
	switch name := strings.ToLower(path.Base(file.Path)); {
	case name == "claude_desktop_config.json", strings.HasPrefix(name, domain):
	case slices.ContainsFunc(settings.Members(), onlyDesktops) && !slices.ContainsFunc(settings.Members(), isClients):
	case settings == nil && !IsJSON(file) &&
		(bytes.Contains(file.Data, []byte(domain)) || bytes.Contains(bytes.ToLower(text.Decode(file.Data)), []byte(registry))):
	default:
		return nil
	}
	found.Add(desktopFile, tree.Pos{File: file.Path, Line: 1, Column: 1}, "this file is for Claude Desktop, and is not checked").
		Detail("Claude Desktop has settings of its own. Claude Code takes its policy from managed-settings.json, or from %s in a profile.",
			catalog.PreferenceDomain)
	return found
}
