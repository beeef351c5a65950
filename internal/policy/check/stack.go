package check

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	discardedByLock = diag.Define("discarded-by-lock", diag.Warning)
	dropInLoosens   = diag.Define("drop-in-loosens", diag.Warning)
	contradiction   = diag.Define("contradictory-settings", diag.Warning)
	// Only the catalog's table of conflicts names these.
	_, _ = diag.Define("client-cannot-start", diag.Error), diag.Define("nested-sandbox-env-scrub", diag.Warning)
	_    = diag.Define("mask-behind-proxy", diag.Error)
)

// runWithVoidFilesApart checks the files that the client loads. Then it checks each file that the client rejects whole (a
// void file) together with them, so that a void file neither causes nor hides a finding in another.
func runWithVoidFilesApart(stack Stack) (findings diag.List) {
	// A managed file that does not parse keeps the client from starting, so nothing runs without it.
	void := lists.Filter(stack.Layers, func(layer client.Layer) bool {
		return layer.Scope != catalog.Managed && (isVoid(layer) || slices.Contains(stack.Unparsed, layer.Settings.File))
	})
	loadedAnd := func(added client.Layer) diag.List {
		r := &run{Stack: stack}
		r.Layers = lists.Filter(stack.Layers, func(l client.Layer) bool { return l == added || !slices.Contains(void, l) })
		return r.all().List
	}
	findings = loadedAnd(client.Layer{})
	for _, layer := range void {
		isElsewhere := func(d result.Diagnostic) bool { return d.File != layer.Settings.File }
		findings = append(findings, slices.DeleteFunc(loadedAnd(layer), isElsewhere)...)
	}
	return findings
}

// checkStack reports what one document, or one key, does to another.
func checkStack(r *run) {
	var earlier client.Stack
	for _, layer := range r.Layers {
		if layer.Scope == catalog.Managed {
			r.loosened(earlier.Joined(), layer.Settings, catalog.Root())
			earlier = append(earlier, layer)
		} else {
			r.discarded(layer)
		}
	}
	r.contradictions()
}

// discarded reports the lists of a person's or a project's file that a lock makes the client ignore.
func (r *run) discarded(layer client.Layer) {
	for _, lock := range catalog.Locks() {
		for _, key := range lock.Discards {
			on, value := r.view.Locked(lock.Key), layer.Settings.Lookup(key)
			if on != nil && len(value.Entries())+len(value.Members()) > 0 {
				r.Add(discardedByLock, value.Pos, "%s discards the %s settings' %s", lock.Key, layer.Scope, key).
					Key(key).See(on.Pos, "the lock").
					Detail("The client ignores these entries, even those that restrict. Move them to managed settings.")
			}
		}
	}
}

// loosened reports the values of a drop-in that undo stricter ones of the files before it.
func (r *run) loosened(before, dropIn *tree.Node, entry *catalog.Entry) {
	for _, field := range dropIn.Members() {
		was, child := before.Get(field.Name), entry.Child(field.Name)
		if was == nil || child == nil {
			continue
		}
		r.loosened(was, field.Value, child)
		liftsLock := was.Str() == catalog.Disable && field.Value.IsFalse() // the client takes that false for no value
		if liftsLock || child.Compare(catalog.Managed, was, field.Value) == result.Looser {
			r.Add(dropInLoosens, field.Value.Pos, "this drop-in weakens %s from %s to %s", child.Path, was, field.Value).
				Key(child.Path).See(was.Pos, "overridden").
				Detail("The client applies managed files in the byte order of their names, and the later value wins. Remove the key here.")
		}
	}
}

func (r *run) contradictions() {
	for _, c := range r.view.Conflicts() {
		severity := result.Severity(c.Severity)
		if c.Setting.Value.Derived != nil && severity != diag.Error {
			continue // the compiler writes some values to be safe, whether or not they are needed
		}
		summary := strings.NewReplacer("SETTING", c.Setting.Key, "OTHER", c.Other.Key).Replace(c.Summary)
		finding := r.Add(diag.Lookup(c.Check), c.Setting.Value.Pos, "%s", summary).Key(c.Setting.Key).Severity(severity)
		if finding.Detail("%s", c.Detail); c.Other.Value != nil {
			finding.See(c.Other.Value.Pos, c.Other.Key)
		}
	}
	// Bypass as the default mode has a check of its own.
	if mode, written := r.view.DefaultMode(); mode != catalog.Bypass && !r.view.Permits(mode) {
		r.Add(contradiction, written.Pos, "the default mode %s is switched off", written).Key(catalog.KeyDefaultMode).
			See(r.view.ModeLock(mode).Value.Pos, "here").Detail("Sessions silently start in default mode. Remove one or the other.")
	}
	if off := r.view.StoppedHooks(); off != nil {
		r.Add(hookNeverFires, off.Pos, "disableAllHooks stops the hooks that are defined beside it").
			Key(catalog.KeyHooksOff).See(r.view.Written(catalog.KeyHooks).Pos, "these").
			Detail("Remove one or the other. To stop only other people's hooks, set allowManagedHooksOnly in managed settings.")
	}
	if refused, providers := r.view.RefusedProviders(); len(refused) > 0 {
		r.Add(contradiction, providers.Pos, "allowedProviders refuses the provider or the endpoint that the settings choose").
			Key(catalog.KeyProviders).See(refused[0].Pos, "this").
			Detail("The client does not start. Add %s.", refused[0])
	}
	if least, most := r.view.VersionRange(); least != nil && most != nil && catalog.CompareVersions(least.Text, most.Text) > 0 {
		r.Add(contradiction, most.Pos, "the maximum version is below the minimum").
			Key(catalog.KeyMaximumVersion).See(least.Pos, "the minimum").
			Detail("No client starts. Raise it to %s or more.", least)
	}
}
