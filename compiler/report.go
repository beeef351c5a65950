package compiler

import (
	"fmt"
	"time"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/review/audit"
)

// Report loads a policy and calls [Policy.Report].
func Report(sources []Source, calls []string, options Options) (Audit, error) {
	return options.Load(sources).Report(calls, options.Profiles...)
}

// Report audits the named concrete profiles, or all, and gives each one's loosest verdict on calls such as "Read(~/.ssh/id_rsa)".
// A policy that does not build is audited as far as it resolves, and its errors are among the result.
// The error is for a malformed call, or a name that no concrete profile has.
func (p *Policy) Report(calls []string, profiles ...string) (Audit, error) {
	parsed := make([]permission.Call, len(calls))
	for i, call := range calls {
		var err error
		if parsed[i], err = permission.ParseCall(call); err != nil {
			return Audit{}, fmt.Errorf("%.80q: %w", call, err)
		}
	}
	builds, findings, err := p.build(profiles, findingsOnly)
	if err != nil {
		return Audit{}, err
	}
	found := audit.Of(convert(builds, func(b built) *resolve.Profile { return b.profile }), parsed, p.today)
	result := Audit{
		Organization: p.fleet.Config.Organization.Str(), Calls: convert(parsed, permission.Call.String),
		Profiles: convert(found.Rows, rowOf), Inheritance: convert(found.Inheritance, branchOf),
		Exceptions: convert(found.Exceptions, exceptionOf), Diagnostics: diag.Errors(findings),
	}
	if !p.today.IsZero() {
		result.AsOf = p.today.UTC().Format(time.DateOnly)
	}
	return result, nil
}

func rowOf(r audit.Row) AuditedProfile {
	s := r.Profile.Source
	return AuditedProfile{
		Name: r.Name, Description: s.Description.Str(), Extends: s.Extends.Str(), Place: placeOf(s.Pos),
		Targets:    append([]string{}, s.Targets.Strings()...),
		Exceptions: append([]string{}, convert(r.Profile.Exceptions, func(e resolve.Exception) string { return e.Name })...),
		Controls: Controls{
			cellOf(r.Bypass), cellOf(r.AutoMode), cellOf(r.Sandbox), cellOf(r.Egress), cellOf(r.Secrets), cellOf(r.Guard), cellOf(r.Locks),
			cellOf(r.Seal),
		},
		Services: Services{cellOf(r.Servers), cellOf(r.Plugins), cellOf(r.Provider), cellOf(r.Telemetry), cellOf(r.SideDoors)},
		Can:      convert(r.Can, cellOf),
	}
}

func cellOf(c audit.Cell) Cell { return Cell{c.Value, Level(c.Level), c.Detail, placeOf(c.At)} }

func branchOf(b audit.Branch) Branch {
	p := b.Profile
	return Branch{p.Name, p.Source.Abstract.IsTrue(), p.HasFloor(), placeOf(p.Source.Pos), convert(b.Children, branchOf)}
}

func exceptionOf(e audit.Exception) Exception {
	return Exception{
		Name: e.Name, Holder: e.Holder.Name, Owner: e.Responsible.Str(), Reason: e.Reason.Str(), Expires: e.Expires.Str(),
		DaysLeft: e.DaysLeft, Effect: e.Effect, Profiles: e.Reached, Place: placeOf(e.Pos),
	}
}
