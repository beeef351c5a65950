package status

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
)

// verdict is all that status needs of a result of verify. It is small enough to fit in an MDM's answer.
type verdict struct {
	at                      time.Time
	system, machine, client string
	held                    string // one of the constants below
	// profile is the stamp's, and compared the one that verify was told to expect.
	profile, compared, revision string
	// files is the fingerprint of the stamp's files, ownFiles of those that are not programs, and settings the settings' digest.
	files, ownFiles, settings string
	exceptions                []result.HeldException
	// drift describes the first fault in what is installed, and other the first of any kind.
	drift, other string
	// settingsOnly is set if all the drift is in the managed settings, which telemetry sees too.
	settingsOnly bool
}

// What a host holds. Answers in an MDM keep these words.
const (
	heldStamp  = "stamp"  // what its stamp says
	heldEdited = "edited" // a stamp that it does not match
	heldBuild  = "build"  // no stamp, and the settings of the build that verify was given
	heldOther  = "other"  // no stamp, and other settings
	heldNone   = "none"   // no settings
)

// short returns enough of a digest to tell builds apart.
func short(digest string) string { return digest[:min(len(digest), 20)] }

func fingerprint(files []result.InstalledFile, withPrograms bool) string {
	lines := make([]byte, 0, 1024)
	for _, file := range files {
		if withPrograms || !file.IsProgram() {
			lines = append(append(append(append(lines, file.Path...), 0), file.SHA256...), '\n')
		}
	}
	return short(dist.Digest(lines))
}

// notDrift are the checks that a host can fail although all of its policy is in place.
var notDrift = []string{"client-version", "stale-build", "stamp-missing", "exception-ended"}

// seenByTelemetry are the checks whose faults change the settings in force.
var seenByTelemetry = []string{"policy-missing", "policy-altered", "policy-hidden", "stray-drop-in"}

func summarise(r result.Verification) verdict {
	v := verdict{
		at: r.Time, system: r.System, machine: r.Machine, profile: r.Profile, compared: r.Profile, settings: short(r.SHA256),
		settingsOnly: true,
	}
	behind := false
	for _, d := range r.Diagnostics {
		if described := strings.TrimPrefix(d.File+": "+d.Summary, ": "); d.Severity == diag.Error {
			if v.other, behind = cmp.Or(v.other, described), behind || d.Check == "stale-build"; !slices.Contains(notDrift, d.Check) {
				v.drift = cmp.Or(v.drift, described)
				v.settingsOnly = v.settingsOnly && slices.Contains(seenByTelemetry, d.Check) && path.Base(d.File) != catalog.ServersFile
			}
		}
	}
	for _, client := range r.Clients {
		if catalog.IsVersion(client.Version) && (v.client == "" || catalog.CompareVersions(client.Version, v.client) < 0) {
			v.client = client.Version
		}
	}
	switch s := r.Stamp; {
	case s != nil:
		v.held, v.system, v.profile, v.revision, v.exceptions = heldEdited, s.System, s.Profile, s.Revision, s.Exceptions
		v.files, v.ownFiles = fingerprint(s.Digests, true), fingerprint(s.Digests, false)
		if v.settingsOnly = v.settingsOnly && v.drift != ""; r.MatchesStamp {
			v.held = heldStamp
		}
		if r.MatchesStamp && behind { // its faults are only its differences from the newer build
			v.drift = ""
		}
		if last := len(s.Digests) - 1; last >= 0 {
			v.settings = short(s.Digests[last].SHA256)
		}
	case !r.Managed:
		v.held = heldNone
	case r.Source == "":
		v.held = heldOther
	default:
		v.held = heldBuild
	}
	return v
}

// parseVerification reads the fields that summarise uses. The document is parsed already.
func parseVerification(doc *fastjson.Value) (r result.Verification, err error) {
	str := func(value *fastjson.Value, key string) string { return string(value.GetStringBytes(key)) }
	if !doc.Exists("compliant") {
		if why := str(doc, "error"); why != "" {
			return r, errors.New("verify could not run: " + why)
		}
		return r, errors.New("neither a result of verify nor an OTLP/JSON export")
	}
	r = result.Verification{
		Host: str(doc, "host"), Machine: str(doc, "machine"), Profile: str(doc, "profile"), System: str(doc, "system"),
		SHA256: str(doc, "sha256"), Source: str(doc, "source"), Managed: doc.GetBool("managed"), MatchesStamp: doc.GetBool("matches_stamp"),
	}
	if r.Compliant, err = doc.Get("compliant").Bool(); err == nil && doc.Exists("time") {
		r.Time, err = time.Parse(time.RFC3339, str(doc, "time"))
	}
	if err != nil {
		return r, fmt.Errorf("a damaged result of verify: %w", err)
	}
	for _, d := range doc.GetArray("diagnostics") {
		if string(d.GetStringBytes("severity")) == string(diag.Error) {
			r.Diagnostics = append(r.Diagnostics,
				result.Diagnostic{Check: str(d, "check"), Severity: diag.Error, File: str(d, "file"), Summary: str(d, "summary")})
		}
	}
	if !doc.Exists("managed") { // the first release did not write it
		r.Managed = r.Source != "" || !slices.ContainsFunc(r.Diagnostics, func(d result.Diagnostic) bool {
			return d.Check == "policy-missing" && strings.HasSuffix(d.File, catalog.ManagedFile)
		})
	}
	for _, client := range doc.GetArray("clients") {
		r.Clients = append(r.Clients, result.InstalledClient{Version: str(client, "version")})
	}
	if s := doc.Get("stamp"); s != nil && s.Type() != fastjson.TypeNull {
		r.Stamp = &result.Stamp{Profile: str(s, "profile"), System: str(s, "system"), Revision: str(s, "revision")}
		r.Stamp.Digests = lists.Map(s.GetArray("digests"), func(file *fastjson.Value) result.InstalledFile {
			return result.InstalledFile{Path: str(file, "path"), SHA256: str(file, "sha256"), Arch: str(file, "arch")}
		})
		r.Stamp.Exceptions = lists.Map(s.GetArray("exceptions"), func(held *fastjson.Value) result.HeldException {
			return result.HeldException{Name: str(held, "name"), Expires: str(held, "expires")}
		})
	}
	return r, nil
}

// weigh compares a verdict with the builds. The caller says whose it is, and where it was read.
func (b *Builds) weigh(v verdict) *evidence {
	e := &evidence{by: byVerify, at: v.at, system: v.system, machine: v.machine, client: v.client, profile: v.profile, revision: v.revision}
	switch {
	case v.held == heldNone:
		e.state, e.detail = result.Unmanaged, "it has no managed settings"
	case v.held == heldOther:
		e.state, e.detail = result.Unrecognised, cmp.Or(v.drift, "it has a policy, and no stamp to say which")
		e.lasting = v.drift != "" && !v.settingsOnly
	case v.held == heldEdited || v.drift != "":
		e.state, e.detail, e.lasting = result.Altered, cmp.Or(v.drift, "it differs from its stamp"), !v.settingsOnly
	case v.held == heldStamp:
		b.weighStamp(e, v)
	case !b.recognise(e, v.settings, catalog.System(v.system)):
		e.state, e.detail = result.Unrecognised, "verify compared it with a build that was not given"
	}
	if e.state == result.Current && v.other != "" {
		e.detail = "verify fails all the same: " + v.other
	}
	return e
}

func (b *Builds) weighStamp(e *evidence, v verdict) {
	given := target{v.profile, catalog.System(v.system)}
	e.state, e.detail, e.settings, e.exceptions = result.Stale, "its stamp is of another build", v.settings, v.exceptions
	i := slices.IndexFunc(b.all, func(each *build) bool { return each.stamp(given).installs(v) })
	if i >= 0 && e.exceptions == nil { // a stamp of an earlier release lists none
		e.exceptions = b.all[i].stamp(given).Exceptions
	}
	if v.revision != "" {
		e.detail += ", from revision " + v.revision
	}
	switch {
	case v.compared != "" && v.compared != v.profile:
		e.state, e.detail = result.Misassigned, "verify was told to expect the profile "+v.compared
	case i == 0 && firstToEnd(e.exceptions).Expires != firstToEnd(b.all[0].stamp(given).Exceptions).Expires:
		e.detail = "its stamp has another date for an exception; deploy the renewal"
	case i == 0:
		e.state, e.detail = result.Current, ""
	case i > 0:
		e.detail = "it runs the build in " + b.all[i].name
	case b.all[0].stamp(given) == nil:
		e.detail = "this build has no such profile for its system"
	}
}

// firstToEnd returns the exception that ends first, or the zero one.
func firstToEnd(all []result.HeldException) (first result.HeldException) {
	for _, held := range all {
		if first.Name == "" || held.Expires < first.Expires {
			first = held
		}
	}
	return first
}
