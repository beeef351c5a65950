package live

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	// ClientDiffers is a case on which the client disagrees with the test or with the evaluator.
	ClientDiffers = diag.Define("client-differs", diag.Error)
	clientRejects = diag.Define("client-rejects", diag.Error)
)

// Trial runs the cases of test blocks on a real client.
type Trial struct {
	Client  string
	Timeout time.Duration // for each start of the client
	// Progress is called each time a start of the client has finished.
	Progress func(done, total int, what string)
}

// job is one start of the client: for some cases, or for its doctor if there are none.
type job struct {
	Session
	suite    *result.ProfileTests
	cases    []*result.TestCase
	findings diag.List
}

// Run fills in each case's Client. It returns the disagreements, and whatever the client's doctor rejects.
func (t Trial) Run(ctx context.Context, suites []result.ProfileTests) (diag.List, error) {
	var jobs []*job
	for i := range suites {
		if suites[i].System != string(catalog.Windows) {
			jobs = append(jobs, t.jobs(&suites[i])...)
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var progress sync.Mutex
	done := 0
	parallel.Each(jobs, func(j *job) {
		limited, cancel := context.WithTimeout(ctx, t.Timeout)
		defer cancel()
		if err := j.run(limited); err != nil {
			stop(fmt.Errorf("%s: %w", j, err))
			return
		}
		progress.Lock()
		defer progress.Unlock()
		done++
		t.Progress(done, len(jobs), j.String())
	})
	var findings diag.List
	for _, j := range jobs {
		for _, d := range j.findings {
			d.Profiles = []string{j.suite.Profile}
			findings = append(findings, d)
		}
	}
	return findings, context.Cause(ctx)
}

func (t Trial) jobs(s *result.ProfileTests) []*job {
	jobs := []*job{{Session: Session{Client: t.Client, Settings: s.Settings}, suite: s}}
	open := map[string]*job{}
	for i := range s.Cases {
		c := &s.Cases[i]
		key := c.Mode + strings.Join(c.With, " ")
		if open[key] == nil || len(open[key].cases) == MostCalls {
			settings := maps.Clone(s.Settings)
			maps.DeleteFunc(settings, func(scope string, _ []byte) bool {
				return scope != string(catalog.Managed) && !slices.Contains(c.With, scope)
			})
			open[key] = &job{
				Session: Session{Client: t.Client, Settings: settings, Servers: s.Servers, Mode: catalog.Mode(c.Mode)}, suite: s,
			}
			jobs = append(jobs, open[key])
		}
		open[key].cases = append(open[key].cases, c)
	}
	return jobs
}

func (j *job) String() string {
	return "profile " + j.suite.Profile + ", " + cmp.Or(string(j.Mode), "doctor")
}

func (j *job) run(ctx context.Context) error {
	if len(j.cases) == 0 {
		complaints, err := j.Doctor(ctx)
		for _, complaint := range complaints {
			j.findings.Add(clientRejects, tree.Pos{File: j.suite.File, Line: int32(j.suite.Line), Column: 1},
				"the client's doctor says: %s", complaint).
				Detail("This client does not take the setting as it is written. Change it, or do not roll this client out.")
		}
		return err
	}
	calls := make([]permission.Call, len(j.cases))
	for i, c := range j.cases {
		calls[i], _ = permission.ParseCall(c.Call) // it has run on the evaluator
	}
	outcomes, err := j.Run(ctx, calls)
	for i, outcome := range outcomes {
		c := j.cases[i]
		if c.Client = string(outcome.Verdict); !c.Passed() && (c.Client != c.Verdict || !c.Breaks) {
			at := tree.Pos{File: c.File, Line: int32(c.Line), Column: int32(c.Column), EndColumn: int32(c.EndColumn)}
			j.findings.Add(ClientDiffers, at, "%s: the test expects %s, the evaluator says %s, and the client %s",
				c.Call, c.Expected, c.Verdict, c.Client).
				Detail("In %s mode. The evaluator: %s. The client told the model: %.300q", c.Mode, c.Reason, outcome.Output)
		}
	}
	return err
}
