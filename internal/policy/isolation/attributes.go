package isolation

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/parallel"
	"github.com/ccfleet/ccfleet/internal/policy/resolve"
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// attributes returns what the language's table says of the isolation block.
func attributes() syntax.Terms { return syntax.Language().Blocks["isolation"].Attributes }

var compiled parallel.Memo[string, *regexp.Regexp]

// fits reports whether a text matches a regular expression, which is compiled at its first use.
func fits(form, text string) bool {
	return compiled.Get(form, func() *regexp.Regexp { return regexp.MustCompile(form) }).MatchString(text)
}

// readAttributes checks each attribute against its pattern in the language's table. For those that are written into
// Containerfiles, scripts and YAML, the pattern admits no character which is special there.
func (r *reader) readAttributes() {
	for _, attribute := range attributes() {
		value := r.block.Get(attribute.Name)
		values := value.Entries()
		if value.Is(tree.String) {
			values = []*tree.Node{value}
		}
		for _, value := range values {
			if !fits(attribute.Form, value.Text) {
				r.Add(invalidIsolation, value.Pos, "%s is not valid in %s", value, attribute.Name).Detail("%s", attribute.Advice)
			}
		}
	}
	r.Image, r.Packages = cmp.Or(r.block.Get("image").Str(), attributes().Get("image").Default), r.block.Get("packages").Strings()
	r.Runtime, r.RuntimeClass = r.block.Get("runtime").Str(), r.block.Get("runtime_class").Str()
	r.Resources = readResources(r.block.Get("resources"), &r.List)
	r.readClientVersion()
	r.noteUnused()
}

// readClientVersion uses client_version if it is set. Otherwise it picks the allowed release nearest to the tested one.
func (r *reader) readClientVersion() {
	written := r.block.Get("client_version")
	if written == nil {
		r.ClientVersion = cmp.Or(r.view.VersionBlock(catalog.Version).Value.Str(), catalog.Version)
		return
	}
	r.ClientVersion = written.Text
	if bound := r.view.VersionBlock(written.Text); bound.Value != nil && catalog.IsVersion(written.Text) {
		r.Add(invalidIsolation, written.Pos, "client %s is outside the policy's %s", written.Text, bound.Key).
			Detail("It would refuse to start. Install a release that the policy accepts, such as %s.", bound.Value).
			See(bound.Value.Pos, "the bound")
	}
}

// noteUnused warns of an attribute that none of the profile's targets reads.
// It skips inherited attributes and profiles with no targets, since other profiles may need them.
func (r *reader) noteUnused() {
	p := r.profile
	for _, own := range p.Source.Isolation.Members() {
		reads := func(t resolve.Target) bool { return slices.Contains(t.Attributes, own.Name) }
		if readers := p.Fleet.TargetNames(reads); readers != nil && len(p.Targets) > 0 && !p.HasTarget(reads) {
			r.Add(isolationUnused, own.At, "none of the profile's targets uses %s", own.Name).
				Detail("It is for %s.", text.Series(readers, "and"))
		}
	}
}

// Resources are the limits of the agent's container.
type Resources struct {
	MilliCPUs, MemoryMiB, Processes int
}

var defaultResources = Resources{MilliCPUs: 2000, MemoryMiB: 4096, Processes: 1024}

func readResources(written *tree.Node, faults *diag.List) Resources {
	limits := defaultResources
	for _, field := range written.Members() {
		value, hint := field.Value, ""
		number, _ := strconv.ParseFloat(value.Text, 64)
		switch field.Name {
		case "cpus":
			if limits.MilliCPUs = int(number*1000 + 0.5); !value.Is(tree.Number) || number < 0.1 || number > 1024 {
				hint = "Write a number from 0.1 to 1024."
			}
		case "memory":
			if limits.MemoryMiB = mebibytes(value.Str()); limits.MemoryMiB < 256 {
				hint = `Write "256Mi" or more, in whole "Mi" or "Gi".`
			}
		case "pids":
			if limits.Processes, _ = strconv.Atoi(value.Text); !value.Is(tree.Number) || limits.Processes < 64 || limits.Processes > 1<<22 {
				hint = "Write a whole number from 64 to 4194304. Threads count too."
			}
		default:
			faults.Add(invalidIsolation, field.At, "resources has no limit %q", field.Name).
				Detail("%s", text.Suggest(field.Name, attributes().Get("resources").Values))
		}
		if hint != "" {
			faults.Add(invalidIsolation, value.Pos, "%s cannot be the limit on %s", value, field.Name).Detail("%s", hint)
		}
	}
	return limits
}

// mebibytes returns 0 for anything but an amount.
func mebibytes(amount string) int {
	for unit, size := range map[string]int{"Mi": 1, "Gi": 1 << 10} {
		digits, found := strings.CutSuffix(amount, unit)
		if count, err := strconv.ParseUint(digits, 10, 20); found && err == nil {
			return int(count) * size
		}
	}
	return 0
}
