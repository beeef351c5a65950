//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/render"
)

// browse returns the document at a file: address once Chromium, which has no network, has loaded it.
func browse(t *testing.T, address string) string {
	t.Helper()
	args := []string{
		"--dev-bind", "/", "/", "--unshare-net", "--die-with-parent",
		"chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--allow-file-access-from-files",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--user-data-dir=" + t.TempDir(), "--dump-dom", "file://" + address,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	return succeed(t, exec.CommandContext(deadline(t), "bwrap", args...))
}

func savePage(t *testing.T, html string) string {
	t.Helper()
	page := filepath.Join(t.TempDir(), "page.html")
	writeFile(t, page, html)
	return page
}

// layoutFaults returns what measure.html finds wrong with a page, on screens, without its script and on paper.
func layoutFaults(t *testing.T, html string) (faults string) {
	t.Helper()
	measure, err := filepath.Abs("testdata/pages/measure.html")
	must(t, err)
	views := regexp.MustCompile(`(?s)<pre>(.*?)</pre>`).FindAllStringSubmatch(browse(t, measure+"?page="+savePage(t, html)), -1)
	if len(views) != 6 {
		t.Fatalf("%d views were measured", len(views))
	}
	for _, view := range views {
		if view[1] != "sound" {
			faults += view[1] + "\n"
		}
	}
	return faults
}

// statusPage has a host in each state, with long names.
func statusPage(t *testing.T) string {
	t.Helper()
	const long = "/Library/Application Support/ClaudeCode/managed-settings.d/settlement_and_reconciliation/overrides.json"
	status := result.Status{
		Rings: []string{"pilot"}, Gate: &result.Gate{MinCurrent: 95}, Clients: map[string]int{"2.1.358": len(result.States)},
		Skipped: []result.Skipped{{File: long, Line: 1, Reason: "cut short, or not JSON"}},
	}
	for _, state := range result.States {
		host := result.Host{
			Name: string(state) + ".workstations.europe.subsidiary.example.com<img src=x>", State: state, Ring: "pilot", System: "macos",
			Profile: "payments_settlement_and_reconciliation.bedrock", Revision: "3f1c9a7e5b2d48c6a0917f3e5d2b4c6a8e0f1a2b",
			Seen: "2027-01-15T08:12:40Z", Client: "2.1.358", BelowMinimum: true, By: "telemetry", File: long, Line: 1, Detail: long,
		}
		status.Hosts, status.History = append(status.Hosts, host), append(status.History, result.Turn{Since: host.Seen, Host: host})
	}
	var page strings.Builder
	must(t, render.StatusHTML(&page, status))
	return page.String()
}

func TestPagesFitScreensAndPaper(t *testing.T) {
	t.Parallel()
	report := func(dir string) string {
		return succeed(t, ccfleet("report", dir, "--format", "html", "--as-of", "2027-01-15", "--can", "Read(~/.ssh/id_ed25519)"))
	}
	awkward := report("testdata/pages/awkward")
	pages := map[string]string{"company": report("../examples/company/profiles"), "awkward": awkward, "status": statusPage(t)}
	for name, page := range pages {
		if faults := layoutFaults(t, page); faults != "" {
			t.Errorf("%s:\n%s", name, faults)
		}
	}
	// The control has no place to wrap, cuts its sources and scrolls its tables.
	const spoilt = "<style>td.source, td.source * { white-space: nowrap } table { display: block; overflow: auto }" +
		"td.source { max-width: 2rem; overflow: hidden }</style></head>"
	faults := layoutFaults(t, strings.NewReplacer("<wbr>", "", "Content-Security-Policy", "none", "</head>", spoilt).Replace(awkward))
	for _, fault := range []string{"broken: ", "a td clips or scrolls", "a table clips or scrolls"} {
		if !strings.Contains(faults, fault) {
			t.Errorf("the control should have %q:\n%s", fault, faults)
		}
	}
}

func TestReportOfAThousandProfilesFilters(t *testing.T) {
	t.Parallel()
	policy := "profile \"base\" {\nabstract = true\nprotect { read = [\"~/.ssh\"] }\n}\n" +
		"profile \"web\" {\nextends = \"base\"\nprotect { read = [\"~/.npmrc\"] }\n}\n"
	for i := range 999 {
		policy += fmt.Sprintf("profile \"team-%03d\" { extends = \"base\" }\n", i)
	}
	page := savePage(t, succeed(t, ccfleet("report", policyDir(t, policy), "--format", "html")))
	// Scripts other than the page's own are refused, so the filter is set as a shared link would set it.
	for query, want := range map[string]int{"#profile-team-900": 1000, "#team-04": 10, "#web": 1, "#.npmrc": 1} {
		dom := browse(t, page+query)
		hidden := len(regexp.MustCompile(`<section [^>]*hidden`).FindAllString(dom, -1))
		if !strings.Contains(dom, fmt.Sprintf(">%d of 1000 shown", want)) || hidden != 1000-want {
			t.Errorf("%q hides %d profiles, and should show %d", query, hidden, want)
		}
	}
}
