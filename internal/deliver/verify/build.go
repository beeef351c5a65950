package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/client/settingsfile"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	stampMissing   = diag.Define("stamp-missing", diag.Error)
	staleBuild     = diag.Define("stale-build", diag.Error)
	exceptionEnded = diag.Define("exception-ended", diag.Error)
)

// document is a file of settings. Its value is nil if it is absent or does not parse.
type document struct {
	text.File
	value *tree.Node
}

func (d document) view() *client.View { return client.ManagedView(catalog.AnySystem, d.value) }

// build is what a profile installs on one system.
type build struct {
	dist.Stamp
	settings, mcp document
	view          *client.View
	// isLegacy is set for a build from before manifests had policy hashes. That release's verify accepted a bypass policy on any host.
	isLegacy bool
}

func newBuild(stamp dist.Stamp) (b *build, err error) {
	b = &build{Stamp: stamp}
	if b.settings, err = parseBuilt(catalog.ManagedFile, stamp.Settings); err == nil && stamp.Servers != "" {
		b.mcp, err = parseBuilt(catalog.ServersFile, stamp.Servers)
	}
	if err != nil {
		return nil, err
	}
	b.view = client.ManagedView(stamp.System, b.settings.value)
	return b, nil
}

func parseBuilt(name, content string) (document, error) {
	built := document{File: text.File{Path: name, Data: []byte(content)}}
	value, faults := settingsfile.ReadJSON(built.File, catalog.Managed)
	if built.value = value; value == nil {
		return built, fmt.Errorf("the build's %s: %s", name, faults[0].Summary)
	}
	return built, nil
}

// readStamp returns the build that the host's stamp describes. Its error wraps fs.ErrNotExist if there is no stamp.
func (h *host) readStamp() (*build, error) {
	data, err := h.read(dist.StampPath(h.System))
	if err != nil {
		return nil, err
	}
	stamp, err := dist.ParseStamp(data)
	if err != nil {
		return nil, err
	}
	if stamp.System != h.System {
		return nil, fmt.Errorf("it is for %s, and this is %s", stamp.System.Name(), h.System.Name())
	}
	return newBuild(stamp)
}

func (h *host) reportStamp(err error) diag.Draft {
	at := h.at(dist.StampPath(h.System))
	if errors.Is(err, fs.ErrNotExist) {
		return h.Add(stampMissing, at, "the host has no stamp").
			Detail("Deploy a package, or a build that was compiled with --programs; or name a build with --profile and --dist.")
	}
	return h.Add(stampMissing, at, "the stamp cannot be used: %v", err).Detail("Deploy the build again.")
}

// checkExceptions reports those that have ended. That is no drift: the host may be exactly as it was installed.
func (h *host) checkExceptions(held []result.HeldException) {
	for _, e := range held {
		if e.Ended(h.Now) {
			h.Add(exceptionEnded, h.at(path.Join(h.policyDir, catalog.ManagedFile)), "exception %q ended on %s", e.Name, e.Expires).
				Detail("The host keeps the relaxed policy. Deploy a build in which the exception is removed or renewed.")
		}
	}
}

// compareStamps returns whether the host's stamp is of this build. If not, it reports whether the host is only behind or was also edited.
func (h *host) compareStamps(own *build, intact bool) (same bool) {
	if len(h.build.Programs()) == 0 { // a build without programs leaves them to the host's stamp
		h.build.Digests = slices.Concat(own.Programs(), h.build.Digests)
	}
	if own.ID() == h.build.ID() {
		return true
	}
	which := "another build of " + own.Profile
	if own.Profile != h.build.Profile {
		which = "the profile " + own.Profile
	}
	if own.Revision != "" {
		which += fmt.Sprintf(", revision %q", own.Revision)
	}
	finding := h.Add(staleBuild, h.at(dist.StampPath(h.System)), "the host was given %s", which)
	if intact {
		finding.Detail("It matches its own stamp, so it was not edited. Deploy this build.")
	} else {
		finding.Detail("It does not match that stamp either. Run ccfleet verify without flags to see what has been changed.")
	}
	return false
}
