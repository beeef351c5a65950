package syntax

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var invalidName = diag.Define("invalid-name", diag.Error)

func (r *reader) fleet(block block) *Fleet {
	f := &Fleet{}
	r = r.declare(&f.Declaration, block)
	r.hasLabels(block)
	body := r.object(block)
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

func (r *reader) fragment(block block) *Fragment {
	f, readings := readEach(r, func(r *reader) *Fragment {
		f := &Fragment{}
		r.declare(&f.Declaration, block).part(&f.Part, block)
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

func (r *reader) profile(block block) *Profile {
	p, readings := readEach(r, func(r *reader) *Profile { return r.profileReading(block) })
	p.readings = readings
	return p
}

func (r *reader) profileReading(block block) *Profile {
	p := &Profile{}
	r = r.declare(&p.Declaration, block).recording(&p.Uses)
	if !IsProfileName(p.Name) {
		p.Faults.Add(invalidName, position(block.LabelRanges[0]), "%q cannot name a profile", p.Name).
			Detail(`%s; "ansible" is reserved.`, nameAdvice)
	}
	body, blocks := r.part(&p.Part, block)
	p.Description, p.Abstract, p.Extends = body.Get("description"), body.Get("abstract"), body.Get("extends")
	p.Targets, p.Variants = body.Get("targets"), body.Get("variants")
	p.Delegate, p.Approve, p.Forbid, p.Seal = body.Get("delegate"), body.Get("approve"), body.Get("forbid"), body.Get("seal")
	for _, variant := range p.Variants.Entries() {
		if !IsProfileName(variant.Text) && variant.Text != "ansible" {
			r.fault(invalidName, variant.Pos, "%s cannot name a variant", variant).Detail("%s.", nameAdvice)
		}
	}

	for _, nested := range blocks {
		switch nested.Type {
		case "on":
			p.OnBlocks = append(p.OnBlocks, tree.NewStrings(r.origin(nested), nested.Labels...))
		case "isolation":
			p.Isolation = r.object(nested)
		case "exception":
			p.Exceptions = append(p.Exceptions, r.exception(nested))
		case "ignore":
			body := r.object(nested)
			p.Ignores = append(p.Ignores, &Ignore{
				nested.Labels[0], r.origin(nested), r.reason(body), body.Get("containing").Str(), !body.Get("descendants").IsFalse(),
			})
		}
	}
	return p
}

func (r *reader) exception(block block) *Exception {
	var uses []Use
	body := r.recording(&uses).object(block)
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
