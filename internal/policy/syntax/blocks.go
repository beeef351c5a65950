package syntax

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var invalidName = diag.Define("invalid-name", diag.Error)

var (
	fleetAttributes = []attribute{
		{name: "organization", types: stringType},
		{name: "identifier", types: stringType},
		{name: "root", types: stringType},
		{name: "bypass_profiles", types: stringsType},
		{name: "allowed_egress", types: stringsType},
		{name: "extra_keys", types: stringsType},
		{name: "max_exception_days", types: catalog.ParseTypes("number")},
		{name: "stamp_telemetry", types: boolType},
	}
	profileAttributes = append([]attribute{
		{name: "description", types: stringType},
		{name: "abstract", types: boolType},
		{name: "extends", types: stringType},
		{name: "targets", types: stringsType},
		{name: "variants", types: stringsType},
		{name: "delegate", types: stringsType, inFloor: true},
		{name: "approve", types: stringsType, inFloor: true},
		{name: "forbid", types: stringsType, inFloor: true},
		{name: "seal", types: boolType, inFloor: true},
	}, onAttributes...)
	profileBlocks     = []string{"isolation", "exception", "ignore"}
	protectAttributes = []attribute{
		{name: "read", types: stringsType, inFloor: true},
		{name: "write", types: stringsType, inFloor: true},
		{name: "env", types: stringsType, inFloor: true},
	}
	exceptionAttributes = []attribute{
		{name: "profiles", types: stringsType, required: true, inFloor: true},
		{name: "descendants", types: boolType, inFloor: true},
		{name: "reason", types: stringType, required: true},
		{name: "owner", types: stringType},
		{name: "expires", types: stringType, required: true, inFloor: true},
		{name: "drop", types: objectType, inFloor: true},
		{name: "managed", types: objectType, inFloor: true},
		{name: "waive", types: stringsType, inFloor: true},
	}
	isolationAttributes = []attribute{
		{name: "egress", types: stringsType},
		{name: "bypass", types: boolType},
		{name: "external", types: stringType},
		{name: "provider", types: stringType},
		{name: "region", types: stringType},
		{name: "foundry_resource", types: stringType},
		{name: "proxy", types: stringType},
		{name: "direct", types: stringsType},
		{name: "ca", types: stringType},
		{name: "env", types: stringsType},
		{name: "image", types: stringType},
		{name: "client_version", types: stringType},
		{name: "packages", types: stringsType},
		{name: "mounts", types: stringsType},
		{name: "resources", types: objectType},
		{name: "runtime", types: stringType},
		{name: "runtime_class", types: stringType},
	}
	ignoreAttributes = []attribute{{name: "reason", types: stringType, required: true}}
	testAttributes   = []attribute{
		{name: "deny", types: stringsType},
		{name: "ask", types: stringsType},
		{name: "allow", types: stringsType},
		{name: "classifier", types: stringsType},
		{name: "mode", types: stringType},
		{name: "with", types: stringsType},
	}
)

func (r *reader) fleet(block *hclsyntax.Block) *Fleet {
	f := &Fleet{}
	r = r.declare(&f.Declaration, block)
	r.labels(block, 0)
	body := r.object(block, fleetAttributes)
	f.Organization, f.Identifier, f.Root = body.Get("organization"), body.Get("identifier"), body.Get("root")
	f.BypassProfiles, f.AllowedEgress, f.ExtraKeys = body.Get("bypass_profiles"), body.Get("allowed_egress"), body.Get("extra_keys")
	f.StampTelemetry = body.Get("stamp_telemetry")
	if days := body.Get("max_exception_days"); days != nil {
		if count, err := strconv.ParseUint(days.Text, 10, 16); err != nil || count == 0 {
			r.fault(invalidBlock, days.Pos, "%s is not a number of days", days).Detail("Write a whole number from 1 to 65535.")
		} else {
			f.MaxExceptionDays = days
		}
	}
	return f
}

func (r *reader) fragment(block *hclsyntax.Block) *Fragment {
	f, readings := readEach(r, func(r *reader) *Fragment {
		f := &Fragment{}
		r.declare(&f.Declaration, block).part(&f.Part, block, fragmentAttributes)
		return f
	})
	f.readings = readings
	return f
}

const nameAdvice = `The name becomes a directory. Use up to 128 lower-case letters, digits, "-" and "_", starting with a letter or digit`

// A profile's name becomes a directory, a Kubernetes name and part of an MDM identifier.
var profileName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)

// IsProfileName reports whether a profile may have that name.
func IsProfileName(name string) bool {
	return profileName.MatchString(name) && len(name) <= 128 && name != "ansible"
}

func (r *reader) profile(block *hclsyntax.Block) *Profile {
	p, readings := readEach(r, func(r *reader) *Profile { return r.profileReading(block) })
	p.readings = readings
	return p
}

func (r *reader) profileReading(block *hclsyntax.Block) *Profile {
	p := &Profile{}
	r = r.declare(&p.Declaration, block).recording(&p.Uses)
	if !IsProfileName(p.Name) {
		p.Faults.Add(invalidName, position(block.LabelRanges[0]), "%q cannot name a profile", p.Name).
			Detail(`%s; "ansible" is reserved.`, nameAdvice)
	}
	body := r.part(&p.Part, block, profileAttributes, profileBlocks...)
	p.Description, p.Abstract, p.Extends = body.Get("description"), body.Get("abstract"), body.Get("extends")
	p.Targets, p.Variants = body.Get("targets"), body.Get("variants")
	p.Delegate, p.Approve, p.Forbid, p.Seal = body.Get("delegate"), body.Get("approve"), body.Get("forbid"), body.Get("seal")
	for _, variant := range p.Variants.Entries() {
		if !IsProfileName(variant.Text) && variant.Text != "ansible" {
			r.fault(invalidName, variant.Pos, "%s cannot name a variant", variant).Detail("%s.", nameAdvice)
		}
	}

	seen := map[string]tree.Pos{}
	for _, nested := range block.Body.Blocks {
		if nested.Type == "on" {
			p.OnBlocks = append(p.OnBlocks, tree.NewStrings(r.origin(nested), nested.Labels...))
		} else if slices.Contains(profileBlocks, nested.Type) && r.unique(nested, seen) {
			r.profileBlock(p, nested)
		}
	}
	return p
}

func (r *reader) profileBlock(p *Profile, block *hclsyntax.Block) {
	switch kind := block.Type; {
	case kind == "isolation" && r.labels(block, 0):
		p.Isolation = r.object(block, isolationAttributes)
	case kind == "exception" && r.labels(block, 1):
		p.Exceptions = append(p.Exceptions, r.exception(block))
	case kind == "ignore" && r.labels(block, 1):
		reason := r.reason(r.object(block, ignoreAttributes))
		p.Ignores = append(p.Ignores, &Ignore{block.Labels[0], r.origin(block), reason})
	}
}

func (r *reader) exception(block *hclsyntax.Block) *Exception {
	var uses []Use
	body := r.recording(&uses).object(block, exceptionAttributes)
	e := &Exception{
		Name: block.Labels[0], Origin: r.origin(block), Uses: uses,
		Profiles: body.Get("profiles"), Descendants: body.Get("descendants"),
		Reason: r.reason(body), Responsible: body.Get("owner"), Expires: body.Get("expires"),
		Drop: body.Get("drop"), Managed: body.Get("managed"), Waive: body.Get("waive"),
	}
	if e.Expires != nil {
		var err error
		if e.LastDay, err = time.Parse(time.DateOnly, e.Expires.Text); err != nil {
			r.fault(invalidBlock, e.Expires.Pos, "%s is not a date", e.Expires).
				Detail(`Write the exception's last day as "YYYY-MM-DD".`)
		}
	}
	return e
}

func (r *reader) reason(body *tree.Node) *tree.Node {
	reason := body.Get("reason")
	if reason != nil && strings.TrimSpace(reason.Text) == "" {
		r.into.Faults.Add(invalidBlock, reason.Pos, "the reason is empty").Detail("Say why, for the reviewer and the auditor.")
	}
	return reason
}
