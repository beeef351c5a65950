package settingsfile

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// RewriteJSON returns a file that ReadJSON accepted, changed to hold settings, which were made
// from its tree. Whatever still has its position keeps its layout, and so do the file's encoding
// and line ends. Comments and trailing commas go.
func RewriteJSON(file text.File, settings *tree.Node) []byte {
	r := newJSONReader(file, catalog.Managed)
	r.read = map[*hujson.Value]*tree.Node{}
	document, _ := r.parse()
	r.value(&document)
	for v := range document.All() {
		standardize(v)
	}
	r.reconcile(&document, settings)
	return encodeLike(file.Data, bytes.TrimSuffix(document.Pack(), []byte("\n")))
}

func standardize(v *hujson.Value) {
	v.BeforeExtra, v.AfterExtra = withoutComments(v.BeforeExtra), withoutComments(v.AfterExtra)
	// The parser marks a trailing comma by the space before it, empty but not nil.
	switch content := v.Value.(type) {
	case *hujson.Array:
		if content.AfterExtra = withoutComments(content.AfterExtra); len(content.Elements) > 0 {
			content.Elements[len(content.Elements)-1].AfterExtra = nil
		}
	case *hujson.Object:
		if content.AfterExtra = withoutComments(content.AfterExtra); len(content.Members) > 0 {
			content.Members[len(content.Members)-1].Value.AfterExtra = nil
		}
	}
}

// withoutComments also removes the line of a comment that had one to itself.
func withoutComments(extra hujson.Extra) hujson.Extra {
	var kept hujson.Extra
	for i := 0; i < len(extra); i++ {
		length := commentLength(extra[i:])
		if length == 0 {
			kept = append(kept, extra[i])
			continue
		}
		i += length - 1
		if kept = bytes.TrimRight(kept, " \t"); bytes.HasPrefix(extra[i+1:], []byte("\n")) {
			kept = bytes.TrimSuffix(kept, []byte("\n"))
		}
	}
	return kept
}

// reconcile makes v hold node.
func (r *jsonReader) reconcile(v *hujson.Value, node *tree.Node) {
	was := r.read[v]
	switch content := v.Value.(type) {
	case *hujson.Array:
		if node.Kind == tree.List {
			r.reconcileList(content, node)
			return
		}
	case *hujson.Object:
		if node.Kind == tree.Object {
			r.reconcileObject(content, node)
			return
		}
	}
	if !tree.Equal(was, node) {
		v.Value = spell(node, nil)
	}
}

func (r *jsonReader) reconcileList(list *hujson.Array, node *tree.Node) {
	old, unused := list.Elements, map[tree.Pos]int{}
	var gaps gaps
	for i := range old {
		unused[r.read[&old[i]].Pos], gaps = i, append(gaps, old[i].BeforeExtra)
	}
	list.Elements = make([]hujson.Value, len(node.Items))
	for i, item := range node.Items {
		j, kept := unused[item.Pos]
		if delete(unused, item.Pos); kept {
			r.reconcile(&old[j], item)
			list.Elements[i] = old[j]
		} else {
			list.Elements[i].Value = spell(item, gaps.before(i, 0))
		}
		if list.Elements[i].BeforeExtra = gaps.before(i, j); i == len(node.Items)-1 {
			list.Elements[i].AfterExtra = nil
		}
	}
}

func (r *jsonReader) reconcileObject(object *hujson.Object, node *tree.Node) {
	// Values that a repeated key overrides stay in the file for as long as they stay in the tree.
	fields, overridden := map[tree.Pos]tree.Field{}, map[tree.Pos]bool{}
	for _, field := range node.Fields {
		fields[field.At] = field
		for lost := field.Value.Overrode; lost != nil; lost = lost.Overrode {
			overridden[lost.Pos] = true
		}
	}
	old, colon := object.Members, hujson.Extra(" ")
	var gaps gaps
	for i := range old {
		gaps, colon = append(gaps, old[i].Name.BeforeExtra), old[i].Value.BeforeExtra
	}
	object.Members = nil
	add := func(member hujson.ObjectMember, was int) {
		member.Name.BeforeExtra = gaps.before(len(object.Members), was)
		object.Members = append(object.Members, member)
	}
	for i := range old {
		name := r.read[&old[i].Name]
		if field, kept := fields[name.Pos]; kept {
			delete(fields, name.Pos)
			r.reconcile(&old[i].Name, tree.NewString(field.Name, name.Origin))
			r.reconcile(&old[i].Value, field.Value)
			add(old[i], i)
		} else if overridden[r.read[&old[i].Value].Pos] {
			add(old[i], i)
		}
	}
	for _, field := range node.Fields {
		if _, isNew := fields[field.At]; isNew {
			name := hujson.Value{Value: spell(tree.NewString(field.Name, tree.Origin{}), nil)}
			add(hujson.ObjectMember{Name: name, Value: hujson.Value{BeforeExtra: colon, Value: spell(field.Value, gaps.before(1, 0))}}, 0)
		}
	}
	if last := len(object.Members) - 1; last >= 0 {
		object.Members[last].Value.AfterExtra = nil
	}
}

// gaps is the white space that stood before each entry of a list or object.
type gaps []hujson.Extra

// before returns the space for the entry at an index, given its old one; that of a new entry is 0.
func (g gaps) before(index, was int) hujson.Extra {
	switch {
	case len(g) == 0 && index == 0:
		return nil
	case len(g) > 0 && (index == 0 || was == 0 && slices.Contains(g[0], '\n')):
		return g[0]
	case len(g) > 1:
		return g[max(was, 1)]
	}
	return hujson.Extra(" ")
}

// spell writes a new value: over several lines if it starts a line, as the space before it shows.
func spell(node *tree.Node, before hujson.Extra) hujson.Literal {
	if i := bytes.LastIndexByte(before, '\n'); i >= 0 {
		return bytes.ReplaceAll(bytes.TrimSpace(node.JSON()), []byte("\n"), before[i:])
	}
	return hujson.Literal(node.String())
}

// encodeLike undoes text.Decode. Big-endian UTF-16, which the client cannot read, becomes UTF-8.
func encodeLike(original, text []byte) []byte {
	if bytes.Contains(original, []byte("\r\n")) || bytes.Contains(original, []byte("\r\x00\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	} else if bytes.Contains(original, []byte("\r")) && !bytes.Contains(original, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r"))
	}
	switch {
	case bytes.HasPrefix(original, []byte("\xff\xfe")):
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text) // every character encodes
	case bytes.HasPrefix(original, []byte("\ufeff")):
		text = append([]byte("\ufeff"), text...)
	}
	return text
}
