package settingsfile

import (
	"bytes"
	"encoding/hex"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const registryKey = `\` + catalog.RegistryKey

var (
	registryEscapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
	hexSeparators   = strings.NewReplacer(",", "", " ", "", "\t", "", `\`, "", "\n", "")
)

// readRegistry reads the JSON that a .reg file stores for the client. Its values are placed at the line that sets it.
func readRegistry(file text.File) (*tree.Node, diag.List) {
	var faults diag.List
	if len(file.Data) > text.MaxWrapped {
		refuseSize(&faults, file.Path, text.MaxWrapped)
		return nil, faults
	}
	value, line := registryValue(string(text.Decode(file.Data)))
	at := tree.Pos{File: file.Path, Line: int32(line), Column: 1}
	stored, ok := registryString(value)
	if !ok {
		at.Line = max(at.Line, 1)
		faults.Add(invalidMDM, at, `the file sets no string "Settings" under HKEY_LOCAL_MACHINE%s`, registryKey).
			Detail(`The client reads the whole policy from that one value. ` +
				`Write "Settings"="{...}" on one line, with \ before each \ and " of the JSON.`)
		return nil, faults
	}
	settings, faults := ReadJSON(text.File{Path: file.Path, Data: stored}, catalog.Managed)
	for i := range faults {
		faults[i].Line, faults[i].Column, faults[i].EndColumn, faults[i].Related, faults[i].Fixable = line, 1, 0, nil, false
	}
	placeAt(settings, at)
	return settings, faults
}

// registryValue returns what follows "Settings"=, and its line. The machine's key outranks the user's.
func registryValue(source string) (value string, number int) {
	lines, section, fromMachine := strings.Split(source, "\n"), "", false
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if strings.HasPrefix(line, "[") {
			section = line
		}
		name, rest, _ := strings.Cut(line, "=")
		isMachine := strings.EqualFold(section, "[HKEY_LOCAL_MACHINE"+registryKey+"]")
		isUser := strings.EqualFold(section, "[HKEY_CURRENT_USER"+registryKey+"]")
		if strings.EqualFold(strings.TrimSpace(name), `"Settings"`) && (isMachine || isUser && !fromMachine) {
			first := i
			for i+1 < len(lines) && strings.HasSuffix(strings.TrimSpace(lines[i]), `\`) {
				i++
			}
			value, number, fromMachine = strings.TrimSpace(rest+strings.Join(lines[first+1:i+1], "")), first+1, isMachine
		}
	}
	return value, number
}

// registryString decodes a quoted string, or the UTF-16 bytes in which regedit exports one that has line ends or is expandable.
func registryString(value string) ([]byte, bool) {
	if len(value) >= 2 && value[0] == '"' && value[len(value)-1] == '"' {
		content := value[1 : len(value)-1]
		bare := strings.NewReplacer(`\\`, "", `\"`, "").Replace(content)
		return []byte(registryEscapes.Replace(content)), !strings.Contains(bare, `"`)
	}
	kind, digits, _ := strings.Cut(value, ":")
	utf16, err := hex.DecodeString("fffe" + hexSeparators.Replace(digits))
	return bytes.TrimRight(text.Decode(utf16), "\x00"), err == nil && (kind == "hex(1)" || kind == "hex(2)")
}

// placeAt gives every node of a new tree that position. It changes the nodes, so the tree must not be shared yet.
func placeAt(node *tree.Node, at tree.Pos) {
	if node == nil {
		return
	}
	node.Pos = at
	placeAt(node.Overrode, at)
	for _, item := range node.Items {
		placeAt(item, at)
	}
	for i := range node.Fields {
		node.Fields[i].At = at
		placeAt(node.Fields[i].Value, at)
	}
}
