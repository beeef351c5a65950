package settingsfile

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"howett.net/plist"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var invalidMDM = diag.Define("invalid-mdm-file", diag.Error)

const (
	// The parser's time grows with the square of a binary list's depth.
	maxBinaryPlist = 128 << 10
	// A binary list may use one value many times over, so that it unfolds to far more than its size.
	maxPlistValues = 300_000
)

// readPlist reads a property list of settings, or a configuration profile that carries them.
// The format's parser keeps no positions, so values have only their file.
func readPlist(file text.File) (*tree.Node, diag.List) {
	r := plistReader{at: tree.Pos{File: file.Path}}
	data := file.Data
	switch isBinary := bytes.HasPrefix(data, []byte("bplist")); {
	case len(data) > text.MaxWrapped:
		refuseSize(&r.faults, file.Path, text.MaxWrapped)
	case isBinary && len(data) > maxBinaryPlist:
		r.faults.Add(diag.OverLimit, r.at, "the binary property list is larger than %d KiB", maxBinaryPlist>>10).
			Detail("Convert it: plutil -convert xml1 FILE.")
	case bytes.HasPrefix(data, []byte{0x30}):
		r.faults.Add(invalidMDM, r.at, "the profile is signed").Detail("Take the signature off a copy: security cms -D -i FILE.")
	case !isBinary:
		// The text is UTF-8 now, whatever its declaration says.
		data = bytes.TrimSpace(text.Decode(data))
		if _, rest, declared := bytes.Cut(data, []byte("?>")); declared && bytes.HasPrefix(data, []byte("<?xml")) {
			data = bytes.TrimSpace(rest)
		}
		if !bytes.HasPrefix(data, []byte("<")) {
			r.faults.Add(invalidMDM, r.at, "the file is not a property list in XML or binary form").
				Detail("If it is JSON, end its name in .json.")
		}
	}
	if r.faults != nil {
		return nil, r.faults
	}
	var root plistValue
	if err := decodePlist(data, &root); err != nil {
		r.faults.Add(invalidMDM, r.at, "the file is not a valid property list").Detail("%v.", err)
		return nil, r.faults
	}
	document := r.value(root, 0)
	if r.faults != nil {
		return nil, r.faults
	}
	found := plistSettings(document)
	if len(found) != 1 {
		r.faults.Add(invalidMDM, r.at, "the file holds %d sets of settings for %s, and should hold one",
			len(found), catalog.PreferenceDomain).
			Detail("The client reads a dictionary of settings from that preference domain alone.")
		return nil, r.faults
	}
	return found[0], nil
}

// decodePlist turns the panics that the parser has on some damaged binary lists into errors.
func decodePlist(data []byte, root *plistValue) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged: %v", cause)
		}
	}()
	_, err = plist.Unmarshal(data, root)
	return err
}

// plistSettings returns the dictionaries that are meant for the client.
func plistSettings(document *tree.Node) []*tree.Node {
	if document.Get("PayloadContent") == nil {
		return slices.DeleteFunc([]*tree.Node{document}, func(n *tree.Node) bool { return !n.Is(tree.Object) })
	}
	var found []*tree.Node
	for _, payload := range append([]*tree.Node{document}, document.Get("PayloadContent").Entries()...) {
		for _, forced := range payload.Get("PayloadContent", catalog.PreferenceDomain, "Forced").Entries() {
			if settings := forced.Get("mcx_preference_settings"); settings.Is(tree.Object) {
				found = append(found, settings)
			}
		}
		if payload.Get("PayloadType").Str() == catalog.PreferenceDomain {
			fields := lists.Filter(payload.Fields, func(f tree.Field) bool { return !strings.HasPrefix(f.Name, "Payload") })
			found = append(found, tree.NewObject(payload.Origin, fields...))
		}
	}
	return found
}

// plistValue delays decoding, so that depth and size can be checked on the way down.
type plistValue struct{ decode func(any) error }

func (v *plistValue) UnmarshalPlist(decode func(any) error) error {
	v.decode = decode
	return nil
}

type plistReader struct {
	at     tree.Pos
	values int
	faults diag.List
}

func (r *plistReader) value(v plistValue, depth int) *tree.Node {
	node := &tree.Node{Origin: tree.Origin{Pos: r.at}}
	var (
		fields map[string]plistValue
		items  []plistValue
		truth  bool
		whole  int64
		number float64
	)
	switch r.values++; {
	case r.faults != nil: // reading has stopped
	case depth > tree.MaxNesting:
		diag.RefuseNesting(&r.faults, r.at)
	case r.values > maxPlistValues:
		r.faults.Add(diag.OverLimit, r.at, "the property list unfolds to more than %d values", maxPlistValues).
			Detail("Check that this is a settings file.")
	case v.decode == nil:
		r.faults.Add(invalidMDM, r.at, "the property list is empty").Detail("Write a dictionary of settings.")
	case v.decode(&node.Text) == nil:
		node.Kind = tree.String
		r.values += len(node.Text) / tree.BytesPerValue
	case v.decode(&truth) == nil:
		return tree.NewBool(truth, node.Origin)
	case v.decode(&whole) == nil:
		var exact any // only this tells a negative number from a large unsigned one
		_ = v.decode(&exact)
		node.Kind, node.Text = tree.Number, fmt.Sprint(exact)
	case v.decode(&number) == nil && !math.IsNaN(number) && !math.IsInf(number, 0):
		node.Kind, node.Text = tree.Number, strconv.FormatFloat(number, 'f', -1, 64)
	case v.decode(&fields) == nil:
		node.Kind = tree.Object
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			r.values += len(key) / tree.BytesPerValue
			node.Fields = append(node.Fields, tree.Member(key, r.value(fields[key], depth+1)))
		}
	case v.decode(&items) == nil:
		node.Kind = tree.List
		for _, item := range items {
			node.Items = append(node.Items, r.value(item, depth+1))
		}
	default:
		// Other payloads may hold dates and data. Among the settings, the checks report the null.
		node.Text = "null"
	}
	return node
}
