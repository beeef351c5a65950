package status

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// settings are compact and sorted, so the client's hash of them is their digest.
func settings(model string) []byte { return fmt.Appendf(nil, `{"model":%q}`, model) }

func twoBuilds(t testing.TB) *Builds {
	var builds Builds
	for i, models := range []map[string]string{
		{"web": "new", "web/windows": "windows", "data": "same", "ops": "same", "late": "newer"},
		{"web": "old", "late": "new"},
	} {
		var build dist.Build
		for dir, model := range models {
			profile, _, _ := strings.Cut(dir, "/")
			build.Files = append(build.Files, result.File{Path: dir + "/managed-settings.json", Data: settings(model), Profile: profile})
		}
		dir := t.TempDir()
		if _, err := dist.Write(dir, build); err != nil {
			t.Fatal(err)
		}
		if err := builds.Add([]string{"now", "before"}[i], os.DirFS(dir)); err != nil {
			t.Fatal(err)
		}
	}
	return &builds
}

// event returns an export of one record at that second. The pairs are attributes of the resource, and win over the usual ones.
func event(second int, name, attributes string, pairs ...string) string {
	var resource []string
	for pair := range slices.Chunk(append(pairs, "host.name", "a", "os.type", "linux", "service.name", "claude-code"), 2) {
		resource = append(resource, attribute(pair[0], pair[1]))
	}
	return fmt.Sprintf(`{"resourceLogs":[{"resource":{"attributes":[%s]},"scopeLogs":[{"logRecords":[{"timeUnixNano":"%d000000000",`+
		`"body":{"stringValue":"claude_code.%s"},"attributes":[%s]}]}]}]}`, strings.Join(resource, ","), second, name, attributes)
}

func attribute(key, value string) string {
	return fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, key, value)
}

const resolved = "managed_settings_resolved"

func runs(second int, model string, pairs ...string) string {
	return event(second, resolved, attribute("managed_settings.resolved_sha256", dist.Digest(settings(model))), pairs...)
}

func reportOn(t *testing.T, builds *Builds, said string) result.Status {
	fleet := NewFleet(builds, Options{Now: time.Unix(100, 0), MaxAge: time.Hour})
	if err := fleet.Read([]string{"-"}, strings.NewReader(said), func() {}); err != nil {
		t.Fatal(err)
	}
	return fleet.Report()
}

func TestEachHostByItsLatestWord(t *testing.T) {
	const (
		noSources = `{"key":"managed_settings.sources","value":{"arrayValue":{}}}`
		altered   = `{"host":"A","time":"1970-01-01T00:00:05Z","compliant":false,"stamp":{"profile":"web","system":"linux"}}`
	)
	withGuard := fmt.Sprintf(`{"host":"a","compliant":true,"matches_stamp":true,"stamp":{"profile":"web","system":"linux","digests":[`+
		`{"path":"opt/ccfleet/bin/ccfleet-guard","sha256":"0","arch":"amd64"},`+
		`{"path":"etc/claude-code/managed-settings.json","sha256":%q}]}}`, dist.Digest(settings("new")))
	refused := noSources + "," + attribute("managed_settings.trigger", "refused")
	builds := twoBuilds(t)
	for want, said := range map[string][]string{
		"a web current 1970-01-01T00:00:02Z ":          {runs(1, "old"), runs(2, "new"), event(3, "user_prompt", "")},
		"a web stale .* the build in before":           {runs(2, "old"), runs(1, "new")},
		"a web stale 1970-01-01T00:00:01Z .*":          {runs(1, "old"), runs(1, "new")},
		"a late stale .*":                              {runs(1, "new", "ccfleet.profile", "late")},
		"a  unrecognised .* no given build has its .*": {runs(1, "edited")},
		"a  unrecognised .* of web for Windows":        {runs(1, "windows")},
		"a web current .*:03Z ":                        {runs(3, "windows", "wsl.version", "2")},
		"a web current .*:04Z ":                        {runs(4, "new", "os.type", "darwin")},
		"a ops current .*Z ":                           {runs(1, "same", "ccfleet.profile", "ops")},
		"a data current .* the same settings":          {runs(1, "same")},
		"a  unmanaged .*":                              {runs(1, "new"), event(2, resolved, noSources)},
		"a  unrecognised .* refused .*":                {event(1, resolved, refused)},
		"a  unrecognised .*MANAGED_SETTINGS=1":         {event(1, resolved, ""), event(2, "user_prompt", "")},
		"a  unrecognised .* too old":                   {event(1, "user_prompt", "")},
		"id web current .*":                            {runs(1, "new", "host.name", "", "user.id", "id")},
		"A web altered .*":                             {altered, runs(4, "new"), event(6, resolved, "")},
		"A web altered .*:05Z .*":                      {altered, runs(6, "new")},
		"a web overdue  its report has no date":        {withGuard},
		"":                                             {event(1, "start", "", "service.name", "nginx"), `{"resourceMetrics":[]}`},
	} {
		for range 2 { // the order of the input must not matter
			slices.Reverse(said)
			report, got := reportOn(t, builds, strings.Join(said, "\n")), ""
			for _, h := range report.Hosts {
				got += strings.Join([]string{h.Name, h.Profile, string(h.State), h.Seen, h.Detail}, " ")
			}
			if !regexp.MustCompile("^"+want+"$").MatchString(got) || len(report.Skipped) > 0 {
				t.Errorf("got %q, want %q; skipped %v", got, want, report.Skipped)
			}
		}
	}
}

func FuzzStatus(f *testing.F) {
	f.Add(runs(1, "old") + "\n" + runs(2, "new", "host.name", "b", "ccfleet.profile", "web"))
	f.Add(fmt.Sprintf(`{"host":"a","time":"2027-01-01T00:00:05Z","compliant":true,"matches_stamp":true,"profile":"web","sha256":%[1]q,`+
		`"diagnostics":[{"check":"stray-file","severity":"error"}],"stamp":{"profile":"web","system":"linux","digests":[`+
		`{"path":"etc/claude-code/managed-settings.json","sha256":%[1]q,"arch":"amd64"}]}}`, dist.Digest(settings("new"))))
	f.Add("Name,Policy\na,compliant: web [ccfleet time=2027-01-01T00:00:05Z system=linux held=stamp profile=web expires=2020-01-01]\nb,\n")
	builds := twoBuilds(f)
	f.Fuzz(func(t *testing.T, said string) {
		report, counted := reportOn(t, builds, said), 0
		for _, state := range result.States {
			counted += report.Counts[state]
		}
		if counted != len(report.Hosts) || slices.ContainsFunc(report.Hosts, func(h result.Host) bool { return h.Name == "" }) {
			t.Errorf("each host has a name and one state: %+v", report)
		}
	})
}
