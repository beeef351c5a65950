package cli

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
)

// office is a repository with a policy, its builds, and the reports of its hosts.
type office struct {
	*testing.T
	dir string
}

const officePolicy = `
profile "base" {
  abstract = true
  floor    = { permissions = { deny = ["Bash(sudo *)", "WebFetch"] } }
  managed  = { requiredMinimumVersion = "2.1.300" }
  files    = ["notes"]
  # more
}
file "notes" { source = "notes.txt" }
profile "team" { extends = "base" }
profile "strict" {
  extends = "base"
  managed = { permissions = { deny = ["WebSearch"] } }
}
assignments {
  inventory = "hosts.csv"
  columns   = { groups = "Department" }
  assign "strict" { groups = ["contractors"] }
  assign "team" {}
  ring "pilot" { hosts = ["a"] }
}
`

func exceptionUntil(day string) string {
	return "exception \"docs\" {\nprofiles = [\"team\"]\nreason = \"Reads the web\"\nexpires = \"" + day +
		"\"\ndrop = { permissions = { deny = [\"WebFetch\"] } }\n}"
}

// newOffice has the hosts a, which gets team, and b, which gets strict, and a build in dist.
func newOffice(t *testing.T) office {
	t.Parallel()
	o := office{t, t.TempDir()}
	o.write("profiles/hosts.csv", "Device name,Department\na,web\nb,contractors\n")
	o.write("profiles/notes.txt", "one")
	o.compile("dist", "r1", "# more", "")
	return o
}

func (o office) write(name, content string) {
	name = filepath.Join(o.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o755)); err != nil {
		o.Fatal(err)
	}
}

func (o office) run(program string, args ...string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = o.dir, &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		o.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func (o office) must(program string, args ...string) string {
	o.Helper()
	stdout, stderr, status := o.run(program, args...)
	if status != 0 {
		o.Fatalf("%s %v: %d\n%s%s", program, args, status, stdout, stderr)
	}
	return stdout
}

func (o office) compile(out, revision, old, edit string) {
	o.write("profiles/p.hcl", strings.Replace(officePolicy, old, edit, 1))
	o.must("ccfleet", "compile", "-o", out, "--revision", revision, "--as-of", "2020-01-01")
}

// verify installs a build's profile in a scratch root, adds the files of the pairs, and returns what verify prints there.
func (o office) verify(build, format string, pairs ...string) string {
	root, _ := filepath.Rel(o.dir, o.TempDir())
	for place, name := range map[string]string{
		"etc/claude-code/managed-settings.json": "managed-settings.json", "opt/ccfleet/build.json": "build.json",
		notesFile: "files/" + notesFile,
	} {
		o.write(filepath.Join(root, place), string(read(o.T, filepath.Join(o.dir, build, name))))
	}
	for i := 0; i < len(pairs); i += 2 {
		o.write(filepath.Join(root, pairs[i]), pairs[i+1])
	}
	stdout, _, _ := o.run("ccfleet", "verify", "--root", root, "--host", "HOST", "--format", format)
	return stdout
}

const notesFile = "opt/ccfleet/files/notes/notes.txt"

func daysAgo(days int) time.Time { return time.Now().AddDate(0, 0, -days).Add(-time.Minute) }

// from gives a result of verify another host and time.
func from(host string, at time.Time, printed string) string {
	stamp := `"time": "` + at.UTC().Format(time.RFC3339) + `"`
	return strings.Replace(regexp.MustCompile(`"time": "[^"]*"`).ReplaceAllString(printed, stamp), "HOST", host, 1)
}

// event is the telemetry of a client that runs a build's profile.
func (o office) event(host string, at time.Time, build, version, source string) string {
	out, profile := filepath.Split(build)
	manifest, _ := dist.ReadManifest(os.DirFS(filepath.Join(o.dir, out)))
	hash := "0123"
	for _, entry := range manifest.Files {
		if entry.Path == profile+"/managed-settings.json" {
			hash = entry.PolicySHA256
		}
	}
	return fmt.Sprintf(`{"resourceLogs":[{"resource":{"attributes":[{"key":"host.name","value":{"stringValue":%q}},`+
		`{"key":"service.version","value":{"stringValue":%q}}]},"scopeLogs":[{"logRecords":[{"timeUnixNano":"%d",`+
		`"eventName":"managed_settings_resolved","attributes":[{"key":"managed_settings.sources","value":{"stringValue":%q}},`+
		`{"key":"managed_settings.resolved_sha256","value":{"stringValue":%q}}]}]}]}]}`+"\n", host, version, at.UnixNano(), source, hash)
}

// status writes the files of the pairs in a new directory, and returns the exit status and each host's state.
func (o office) status(pairs []string, flags ...string) (summary string, r result.Status) {
	dir, _ := filepath.Rel(o.dir, o.TempDir())
	for i := 0; i < len(pairs); i += 2 {
		o.write(filepath.Join(dir, pairs[i]), pairs[i+1])
	}
	stdout, _, status := o.run("ccfleet", append([]string{"status", "--format", "json", dir}, flags...)...)
	if err := json.Unmarshal([]byte(stdout), &r); err != nil {
		o.Fatal(err, stdout)
	}
	summary = fmt.Sprint(status)
	for _, h := range r.Hosts {
		summary += " " + h.Name + ":" + string(h.State)
	}
	return summary, r
}

func TestStatusIsCurrentOnlyOnFreshAndCompleteEvidence(t *testing.T) {
	o := newOffice(t)
	o.compile("ended", "r0", "# more", exceptionUntil("2020-06-30"))
	o.write("profiles/notes.txt", "two")
	o.compile("other", "r2", "# more", "")
	team, strict := o.verify("dist/team", "json"), o.verify("dist/strict", "json")
	replaced := o.verify("dist/team", "json", notesFile, "edited")
	edited := o.verify("dist/team", "json", "etc/claude-code/managed-settings.json", `{"model": "opus"}`)
	machine := func(id, notes string) string {
		return o.verify("dist/team", "json", "etc/machine-id", strings.Repeat(id, 32), notesFile, notes)
	}
	today, earlier, healthy := daysAgo(0), daysAgo(2), from("a", daysAgo(0), team)
	runs := func(at time.Time, build string) string { return o.event("a", at, build, "2.1.358", "file") }
	for name, c := range map[string]struct {
		want  string
		files []string
	}{
		"the control":               {"0 a:current", []string{"a.json", healthy}},
		"only telemetry":            {"0 a:current", []string{"t", runs(today, "dist/team")}},
		"the wrong profile":         {"1 a:misassigned", []string{"a.json", from("a", today, strict)}},
		"the same, by telemetry":    {"1 a:misassigned", []string{"t", runs(daysAgo(99), "dist/strict")}},
		"an old report":             {"1 a:overdue", []string{"a.json", from("a", daysAgo(30), team)}},
		"one that is not yet":       {"0 a:current", []string{"a.json", from("a", daysAgo(29), team)}},
		"a future one":              {"1 a:overdue", []string{"a.json", from("a", daysAgo(-1), team), "t", runs(today, "dist/team")}},
		"a future one, and a fault": {"1 a:altered", []string{"1", from("a", daysAgo(-900), team), "2", from("a", today, replaced)}},
		"an ended exception":        {"1 a:expired", []string{"a.json", from("a", daysAgo(99), o.verify("ended/team", "json"))}},
		"the same, in telemetry":    {"1 a:expired", []string{"t", runs(today, "ended/team")}},
		"a file, then telemetry":    {"1 a:altered", []string{"a.json", from("a", earlier, replaced), "t", runs(today, "dist/team")}},
		"a file, then verify":       {"0 a:current", []string{"1", from("a", earlier, replaced), "2", healthy}},
		"settings, then telemetry":  {"0 a:current", []string{"a.json", from("a", earlier, edited), "t", runs(today, "dist/team")}},
		"other files, then telemetry": {"1 a:stale", []string{"1", from("a", daysAgo(40), o.verify("other/team", "json")), "t",
			runs(today, "dist/team")}},
		"served settings, then verify": {"1 a:unrecognised", []string{"a.json", healthy, "t",
			o.event("a", earlier, "dist/x", "", "remote")}},
		"an empty result":      {"1 a:current", []string{"a.json", healthy, "c.json", ""}},
		"a result cut short":   {"1 a:current", []string{"a.json", healthy, "c.json", replaced[:300]}},
		"joined behind a mark": {"1 a:current c:altered", []string{"all", healthy + "\ufeff" + from("c", today, replaced)}},
		"an array":             {"1 a:current c:altered", []string{"all", "[" + healthy + "," + from("c", today, replaced) + "]"}},
		"two machines of one name": {"1 a:altered", []string{"1", from("a", earlier, machine("1", "x")), "2",
			from("a", today, machine("2", "one"))}},
		"one that was reinstalled": {"0 a:current", []string{"1", from("a", daysAgo(40), machine("1", "x")), "2",
			from("a", today, machine("2", "one"))}},
		"another's name in its file": {"1 a:altered", []string{"c.json", from("a", earlier, replaced), "a.json", healthy}},
		"another system's": {
			"1 a:altered", []string{"1", strings.ReplaceAll(from("a", earlier, replaced), `"linux"`, `"macos"`), "2", healthy},
		},
	} {
		got, _ := o.status(append(c.files, "b.json", from("b", today, strict)), "--previous", "ended")
		if got = strings.Replace(got, " b:current", "", 1); got != c.want {
			t.Errorf("%s: want %s, got %s", name, c.want, got)
		}
	}
}

func TestStatusReadsAnMDMsExport(t *testing.T) {
	o := newOffice(t)
	o.compile("ended", "r 0, old", "# more", exceptionUntil("2020-06-30"))
	for _, format := range []string{"jamf", "intune"} {
		answer := func(build string, pairs ...string) string {
			return strings.TrimSpace(o.verify(build, format, pairs...))
		}
		good, bad := answer("dist/team"), answer("dist/team", notesFile, "edited")
		export := func(rows ...string) []string {
			var out strings.Builder
			table := csv.NewWriter(&out)
			_ = table.Write([]string{"Compliance", "Computer Name", "Claude policy"})
			for i := 0; i < len(rows); i += 2 {
				_ = table.Write([]string{"Compliant", rows[i], rows[i+1]})
			}
			table.Flush()
			return []string{"export.csv", "\ufeff" + out.String()}
		}
		for want, files := range map[string][]string{
			"0 a:current b:current":              export("a", good, "b", answer("dist/strict")),
			"1 a:altered b:misassigned c:silent": export("a", bad, "b", good, "c", ""),
			"1 a:current b:current": append(export("a", good, "b", "sh: not found"), "b.json",
				from("b", daysAgo(9), o.verify("dist/strict", "json"))),
			"1 a:expired b:silent":                  export("a", answer("ended/team")),
			"1 a:altered b:silent":                  export("a", bad, "A", good),
			"1 a:silent b:unrecognised":             export("a", good[:len(good)-30], "b", "compliant: strict r1"),
			"1 a:unrecognised b:silent":             export("a", good, "a", "not compliant: ccfleet is missing"),
			"1 a:silent b:silent":                   export("c", ""),
			"1 a:current b:silent unlisted:current": export("a", good, "unlisted", good),
		} {
			if got, r := o.status(files); got != want {
				t.Errorf("%s: want %s, got %s: %+v", format, want, got, r)
			}
		}
	}
}

func TestStatusTakesAnyListOfHosts(t *testing.T) {
	o := newOffice(t)
	team := o.verify("dist/team", "json")
	files := []string{"1", from("a", daysAgo(0), team), "2", from("b", daysAgo(0), team)}
	for list, want := range map[string]string{
		"a\nb\n":                             "1 a:current b:misassigned",
		"Name,Serial Number\na,1\nb,2\n":     "1 a:current b:misassigned",
		"Name;Department\na;web\nb;web\n":    "0 a:current b:current",
		"Name,Department\na,\nb,web\n,x\n":   "1 a:current b:current",
		"Name,Department\na,\nb,\n":          "1 a:current b:misassigned",
		strings.Repeat("a\n", 5<<20) + "z\n": "1 a:current b:misassigned z:silent",
	} {
		o.write("list", list)
		if got, _ := o.status(files, "--hosts", "list"); got != want {
			t.Errorf("%.40q: want %s, got %s", list, want, got)
		}
	}
	for list, want := range map[string]string{"": "lists no host", "# none\nhost\n": "lists no host",
		"a\n[web]\n": "line 2: this is an INI"} {
		o.write("list", list)
		if _, stderr, status := o.run("ccfleet", "status", "--hosts", "list", "profiles"); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%q: %d, %s", list, status, stderr)
		}
	}
	if _, r := o.status([]string{"1", from("a.example.com", daysAgo(0), team)}); !strings.Contains(r.Hosts[0].Detail, "a.example.com has") {
		t.Errorf("want a hint about the domain: %+v", r.Hosts[0])
	}
}

func TestStatusGatesARingAndSaysWhoIsLockedOut(t *testing.T) {
	o := newOffice(t)
	a, b := o.event("a", daysAgo(0), "dist/team", "2.1.310", "file"), o.event("b", daysAgo(0), "dist/team", "2.1.358", "file")
	for _, c := range []struct{ flags, events, want string }{
		{"--ring pilot", a + b, "0 a:current"},
		{"--ring pilot --min-current 100", a + "{", "1 a:current"},
		{"--ring rest --min-current 50", a, "0 a:current b:silent"},
		{"--min-current 50.1%", a, "1 a:current b:silent"},
		{"--min-current 51", a + o.event("c", daysAgo(0), "dist/team", "", "file"), "1 a:current b:silent c:current"},
		{"--min-current 50", a + b, "1 a:current b:misassigned"},
		{"--ring piolt", a, "2"}, {"--min-current 101", a, "2"}, {"--max-age 0", a, "2"},
	} {
		if got, _ := o.status([]string{"t", c.events}, strings.Fields(c.flags)...); got != c.want {
			t.Errorf("%s: want %s, got %s", c.flags, c.want, got)
		}
	}
	o.compile("candidate", "r2", "2.1.300", "2.1.345")
	for build, want := range map[string]int{"dist": 0, "candidate": 1} {
		_, r := o.status([]string{"t", a + b}, "--dist", build)
		if first := r.Hosts[0]; r.BelowMinimum != want || fmt.Sprint(r.Clients) != "map[2.1.310:1 2.1.358:1]" ||
			first.BelowMinimum != (want == 1) || first.Assigned+" "+first.Ring+" "+first.Client != "team pilot 2.1.310" {
			t.Errorf("%s: %+v", build, r)
		}
	}
}

func TestAnAuditorGetsFromAHostAndADayToItsControls(t *testing.T) {
	o := newOffice(t)
	o.must("git", "init", "-q")
	release := func(out, edit string) string {
		o.write("profiles/p.hcl", strings.Replace(officePolicy, "# more", edit, 1))
		o.must("git", "add", "profiles")
		o.must("git", "-c", "user.name=Example", "-c", "user.email=policy@example.com", "commit", "-qm", "Release")
		o.compile(out, strings.TrimSpace(o.must("git", "rev-parse", "--short", "HEAD")), "# more", edit)
		return o.verify(out+"/team", "json")
	}
	day := func(month time.Month, day int) time.Time { return time.Date(2020, month, day, 23, 30, 0, 0, time.UTC) }
	relaxed, mended := release("march", exceptionUntil("2020-03-20")), release("dist", "")
	files := []string{"all", from("a", day(3, 1), relaxed) + from("a", day(3, 10), relaxed) + from("a", day(4, 1), mended) +
		from("b", day(3, 1), mended) + o.event("a", day(4, 2), "dist/team", "2.1.358", "file")}

	got, then := o.status(files, "--host", "A", "--as-of", "2020-03-10", "--dist", "march")
	if got != "0 a:current" || then.Hosts[0].Seen != "2020-03-10T23:30:00Z" {
		t.Fatalf("%s %+v", got, then)
	}
	var report result.Audit
	printed := o.must("ccfleet", "report", "git:"+then.Hosts[0].Revision+":profiles", "--as-of", "2020-03-10", "--format", "json",
		"--profile", then.Hosts[0].Profile, "--can", "WebFetch(https://example.com)")
	if err := json.Unmarshal([]byte(printed), &report); err != nil || len(report.Exceptions) != 1 || *report.Exceptions[0].DaysLeft != 10 ||
		report.Profiles[0].Can[0].Value == "deny" {
		t.Errorf("want that day's exception, and WebFetch open: %v\n%s", err, printed)
	}
	if now := o.must("ccfleet", "report", "--profile", "team", "--can", "WebFetch(https://example.com)"); !strings.Contains(now,
		"| deny |") {
		t.Errorf("today's policy should deny it:\n%s", now)
	}

	var turns []string
	_, whole := o.status(files, "--host", "a")
	for _, turn := range whole.History {
		turns = append(turns, fmt.Sprint(turn.Since[:10], " ", turn.State, " ", turn.Revision == then.Hosts[0].Revision, " ", turn.By))
	}
	want := "2020-03-01 stale true verify, 2020-03-21 expired true verify, 2020-04-01 current false verify, " +
		"2020-05-02 overdue false telemetry"
	if strings.Join(turns, ", ") != want {
		t.Errorf("want %s, got %v", want, turns)
	}
}

func TestARenewalIsNotCurrentUntilItIsDeployed(t *testing.T) {
	o := newOffice(t)
	o.compile("first", "r1", "# more", exceptionUntil("2998-01-01"))
	o.compile("dist", "r2", "# more", exceptionUntil("2999-01-01"))
	for build, want := range map[string]string{"first/team": "1 a:stale", "dist/team": "0 a:current"} {
		if got, _ := o.status([]string{"a.json", from("a", daysAgo(0), o.verify(build, "json"))}, "--ring", "pilot"); got != want {
			t.Errorf("%s: want %s, got %s", build, want, got)
		}
	}
}

func TestAReportFromWSLDoesNotSpeakForWindows(t *testing.T) {
	o := newOffice(t)
	linux := []string{"a.json", from("a", daysAgo(0), o.verify("dist/team", "json"))}
	for system, want := range map[string]string{
		"Linux": "0 a:current ", "macOS": "0 a:current the inventory says macOS, and it has reported only from Linux",
		"Windows": "1 a:silent the inventory says Windows, and it has reported only from Linux, which may be WSL",
	} {
		o.write("listed.csv", "host,Department,system\na,web,"+system+"\n")
		if got, r := o.status(linux, "--hosts", "listed.csv"); got+" "+r.Hosts[0].Detail != want {
			t.Errorf("want %s, got %s %s", want, got, r.Hosts[0].Detail)
		}
	}
}

func TestAHostThatIsBehindSaysWhatItStillHas(t *testing.T) {
	o := newOffice(t)
	o.compile("first", "r0", "# more", exceptionUntil("2998-01-01"))
	held := o.verify("first/team", "json")
	_, r := o.status([]string{"a.json", from("a", daysAgo(0), held), "b.json", from("b", daysAgo(0), held)})
	for i, want := range []string{
		"its stamp is of another build, from revision r0", "the rules give it strict; it still has the exception docs",
	} {
		if r.Hosts[i].Detail != want {
			t.Errorf("want %q, got %q", want, r.Hosts[i].Detail)
		}
	}
}

func TestOnlyAnUnlistedLinuxHostIsTakenForAContainer(t *testing.T) {
	o := newOffice(t)
	o.compile("dist", "r1", `profile "team"`, `profile "ci" {
  targets = ["container"]
  isolation { egress = ["api.anthropic.com"] }
}
profile "team"`)
	runs := func(host string) string { return o.event(host, daysAgo(0), "dist/ci", "", "file") }
	mac := strings.Replace(runs("mac"), `{"key":"host.name"`, `{"key":"os.type","value":{"stringValue":"darwin"}},{"key":"host.name"`, 1)
	const want = "1 a:misassigned b:silent b.local:misassigned job-1:current mac:misassigned"
	if got, _ := o.status([]string{"t", runs("a") + runs("b.local") + runs("job-1") + mac}); got != want {
		t.Errorf("want %s, got %s", want, got)
	}
}

func TestTelemetryDoesNotClearAReplacedGuard(t *testing.T) {
	o := newOffice(t)
	o.compile("dist", "r1", "# more", "guard {}")
	program, err := realGuard()
	if err != nil {
		t.Fatal(err)
	}
	for guard, want := range map[string]string{string(program): "0 a:current", "#!/bin/true\n": "1 a:altered"} {
		verified := from("a", daysAgo(2), o.verify("dist/team", "json", "opt/ccfleet/bin/ccfleet-guard", guard))
		if got, _ := o.status([]string{"a.json", verified, "t", o.event("a", daysAgo(0), "dist/team", "", "file")}, "--ring",
			"pilot"); got != want {
			t.Errorf("want %s, got %s", want, got)
		}
	}
}

func TestStatusShowsProgressOnATerminal(t *testing.T) {
	o := newOffice(t)
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Skip("no terminal:", err)
	}
	defer screen.Close()
	cmd := exec.Command("ccfleet", "status", "-")
	cmd.Dir, cmd.Stderr = o.dir, terminal
	input, err := cmd.StdinPipe()
	if err = errors.Join(err, cmd.Start(), terminal.Close()); err != nil {
		t.Fatal(err)
	}
	event := o.event("a", daysAgo(0), "dist/team", "", "file")
	go func() { // the input goes on until the progress shows, or for longer than it could take
		for end := time.Now().Add(time.Minute); time.Now().Before(end); {
			if _, err := io.WriteString(input, event); err != nil {
				return
			}
		}
		_ = input.Close()
	}()
	shown, _ := bufio.NewReader(screen).ReadString('s')
	if _, _ = cmd.Process.Kill(), cmd.Wait(); !regexp.MustCompile(`^\rRead \d+ reports`).MatchString(shown) {
		t.Errorf("the terminal shows %q", shown)
	}
}
