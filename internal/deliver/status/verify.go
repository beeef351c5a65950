package status

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/usage"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
)

// verification is a stored result of verify. The pointers tell a missing field from false: the first release wrote no "managed",
// and a document with no "compliant" is no result at all.
type verification struct {
	result.Verification
	Compliant *bool `json:"compliant"`
	Managed   *bool `json:"managed"`
}

func (f *Fleet) addVerification(doc usage.Document) error {
	var v verification
	switch err := json.Unmarshal(doc.Data, &v); {
	case v.Error != "" && v.Compliant == nil: // a host with no stamp has an error, and a result too
		return fmt.Errorf("verify could not run: %s", v.Error)
	case v.Compliant == nil:
		return errors.New("neither a result of verify nor an OTLP/JSON export")
	case err != nil:
		return fmt.Errorf("a damaged result of verify: %w", err)
	case v.Host == "" && doc.File == text.ShownName(text.StandardInput):
		return errors.New("a result of verify that names no host; save it as HOST.json")
	}
	name := strings.TrimSuffix(filepath.Base(doc.File), ".gz")
	name = cmp.Or(v.Host, strings.TrimSuffix(name, filepath.Ext(name)))
	e := newEvidence(doc, result.Host{Name: name, Profile: v.Profile, System: v.System, By: "verify"}, v.Time)
	if v.Stamp != nil {
		f.builds.judgeStamped(&e.Host, v)
	} else {
		f.builds.judgeUnstamped(&e.Host, v)
	}
	if fault := v.fault(func(string) bool { return true }); e.State == result.Current && fault != "" {
		e.Detail = "verify fails all the same: " + fault
	}
	if all := f.hosts[identity(name)]; e.supersedes(all.verified) {
		all.verified = e
		f.hosts[identity(name)] = all
	}
	return nil
}

// fault describes the first error of a wanted check, or returns "".
func (v verification) fault(wanted func(check string) bool) string {
	for _, d := range v.Diagnostics {
		if d.Severity == diag.Error && wanted(d.Check) {
			return strings.TrimPrefix(d.File+": "+d.Summary, ": ")
		}
	}
	return ""
}

// isDrift reports whether a check is about what is installed.
func isDrift(check string) bool {
	return !slices.Contains([]string{"client-version", "stale-build", "stamp-missing"}, check)
}

func (b *Builds) judgeStamped(host *result.Host, v verification) {
	host.Profile, host.Revision, host.State = v.Stamp.Profile, v.Stamp.Revision, result.Stale
	given := target{v.Stamp.Profile, catalog.System(v.Stamp.System)}
	switch same, known := b.all[0].installs(given, v.Stamp.Digests); {
	case !v.MatchesStamp:
		host.State, host.Detail = result.Altered, cmp.Or(v.fault(isDrift), "it differs from its stamp")
	case v.Profile != "" && v.Profile != v.Stamp.Profile:
		host.Detail = "it should run the profile " + v.Profile
	case same:
		host.State = result.Current
	case !known:
		host.Detail = "this build has no such profile for its system"
	default:
		host.Detail = "its stamp is of another build"
		for _, earlier := range b.all[1:] {
			if same, _ := earlier.installs(given, v.Stamp.Digests); same {
				host.Detail = "it runs the build in " + earlier.name
			}
		}
	}
}

// judgeUnstamped handles a host with no stamp. Its policy is known only if it matches the build that verify was given.
func (b *Builds) judgeUnstamped(host *result.Host, v verification) {
	missing := v.Source == "" && slices.ContainsFunc(v.Diagnostics, func(d result.Diagnostic) bool {
		return d.Check == "policy-missing" && strings.HasSuffix(d.File, catalog.ManagedFile)
	})
	switch drift := v.fault(isDrift); {
	case v.Managed != nil && !*v.Managed, v.Managed == nil && missing:
		host.State, host.Detail = result.Unmanaged, "it has no managed settings"
	case v.Source == "":
		host.State, host.Detail = result.Unrecognised, cmp.Or(drift, "it has a policy, and no stamp to say which")
	case drift != "":
		host.State, host.Detail = result.Altered, drift
	case !b.recognise(host, v.SHA256):
		host.State, host.Detail = result.Unrecognised, "verify compared it with a build that was not given"
	}
}
