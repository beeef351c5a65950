package verify

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // for the client's places
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	guardMissing       = diag.Define("guard-missing", diag.Error)
	guardAltered       = diag.Define("guard-altered", diag.Error)
	guardUnchecked     = diag.Define("guard-unchecked", diag.Note)
	sandboxToolMissing = diag.Define("sandbox-tool-missing", diag.Error)
	clientVersion      = diag.Define("client-version", diag.Error)
)

func (h *host) checkPrograms() {
	guards := h.build.Find(h.guard)
	if h.build.view.NeedsGuard(catalog.Linux) || h.build.view.NeedsGuard(catalog.Windows) {
		h.checkGuard(guards)
	} else if len(guards) > 0 {
		h.checkFile(guards...)
	}
	// The installed guard shows which processor the host has. If the build has no ccfleet for that one, none is expected.
	cli := h.build.Find(dist.ProgramPath(h.System, dist.CLI))
	digest, _ := h.digest(h.guard)
	for _, guard := range guards {
		if guard.SHA256 == digest && !slices.ContainsFunc(cli, func(file result.InstalledFile) bool { return file.Arch == guard.Arch }) {
			return
		}
	}
	if len(cli) > 0 {
		h.checkFile(cli...)
	}
}

func (h *host) checkGuard(built []result.InstalledFile) {
	const consequence = "The policy blocks every shell command while its hook cannot run. Install ccfleet-guard there, with mode 755."
	closed := h.checkAccess(h.guard, othersRun)
	switch digest, err := h.digest(h.guard); {
	case err != nil:
		h.Add(guardMissing, h.at(h.guard), "the guard is not installed: %v", err).Detail(consequence)
	case digest == dist.Digest(nil):
		h.Add(guardMissing, h.at(h.guard), "the guard is not installed: the file is empty").Detail(consequence)
	case closed.name != "":
		h.Add(guardMissing, h.at(closed.name), "mode %o keeps other accounts from running the guard",
			closed.Mode().Perm()).Detail(consequence)
	case len(built) > 0 && !hasDigest(built, digest):
		h.Add(guardAltered, h.at(h.guard), "the guard is not the build's: it has the SHA-256 %s", digest).Detail("Deploy the build again.")
	case h.GuardSHA256 != "" && !strings.EqualFold(digest, h.GuardSHA256):
		h.Add(guardAltered, h.at(h.guard), "the guard has the SHA-256 %s", digest).
			Detail("It should have %s. Install it again.", h.GuardSHA256)
	case h.GuardSHA256 != "" || len(built) > 0: // it has the right digest
	case path.Base(h.builtAs(h.guard)) != dist.Guard:
		h.Add(guardAltered, h.at(h.guard), "the guard is another program than %s", dist.Guard).
			Detail("It may let every command through. Install %s there.", dist.Guard)
	default:
		h.Add(guardUnchecked, h.at(h.guard), "the guard's content was not checked, since the build has no digest for it").
			Detail("Any program that was built under the guard's name would pass. Compile with --programs, or give --guard-sha256.")
	}
}

// builtAs is dist.BuiltAs for a file of the host.
func (h *host) builtAs(name string) string {
	file, err := h.open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	if program, ok := file.(io.ReaderAt); ok {
		return dist.BuiltAs(program)
	}
	return ""
}

func hasDigest(files []result.InstalledFile, digest string) bool {
	return slices.ContainsFunc(files, func(file result.InstalledFile) bool { return file.SHA256 == digest })
}

// digest returns the SHA-256 of a file.
func (h *host) digest(name string) (string, error) {
	file, err := h.open(name)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), errors.Join(err, file.Close())
}

// checkSandbox checks that the sandbox can start. A tree with no usr/bin is not a whole system, so its tools are not checked.
func (h *host) checkSandbox() {
	sandbox := h.build.view.Sandbox()
	if h.System != catalog.Linux || !sandbox.On() {
		return
	}
	if h.checkAppArmor(cmp.Or(strings.TrimPrefix(sandbox.ToolPath("bwrap"), "/"), "usr/bin/bwrap")); !h.has("usr/bin") {
		return
	}
	severity, consequence := diag.Warning, "Without it, shell commands run outside the sandbox."
	if sandbox.Required() {
		severity, consequence = diag.Error, "Without it, the client refuses to start."
	}
	runs := func(name string) bool {
		found, _, err := h.resolve(name)
		return err == nil && found.Mode().IsRegular() && found.Size() > 0 && found.Mode()&othersRun != 0
	}
	for _, tool := range catalog.SandboxTools {
		places := []string{"usr/bin/" + tool, "usr/local/bin/" + tool, "bin/" + tool, "run/current-system/sw/bin/" + tool}
		if named := sandbox.ToolPath(tool); named != "" {
			places = []string{named}
		}
		if !slices.ContainsFunc(places, runs) {
			h.Add(sandboxToolMissing, h.at(places[0]), "the sandbox needs %s, which is missing or cannot be run", tool).Severity(severity).
				Detail("%s Install the packages bubblewrap and socat.", consequence)
		}
	}
}

func (h *host) checkClients() []result.InstalledClient {
	clients := h.Clients
	if len(clients) == 0 {
		clients = h.findClients()
	}
	least, most := h.build.view.VersionRange()
	for _, found := range clients {
		switch at, bound := (tree.Pos{File: found.Path}), h.build.view.VersionBlock(found.Version); {
		case found.Version == "" && cmp.Or(least, most) != nil:
			h.Add(clientVersion, at, "the client's version cannot be told without running it").Severity(diag.Note).
				Detail("If you trust the program, name it with --client.")
		case bound.Key == catalog.KeyMinimumVersion:
			h.Add(clientVersion, at, "the client is %s, and the policy needs at least %s", found.Version, least.Text).Key(bound.Key).
				Detail("It refuses to start; or, before 2.1.163, it starts and ignores the keys that it does not know. Upgrade it.")
		case bound.Key == catalog.KeyMaximumVersion:
			h.Add(clientVersion, at, "the client is %s, and the policy allows at most %s", found.Version, most.Text).Key(bound.Key).
				Detail("It refuses to start. Install an earlier release, or raise the limit.")
		}
	}
	return clients
}

//go:embed clients.txt
var clientPlaces string

// findClients looks where the installers put the client. It runs none: the caller may be root, and the program anyone's.
func (h *host) findClients() []result.InstalledClient {
	clients, seen, homes := []result.InstalledClient{}, map[string]bool{}, h.homeDirs()
	for _, pattern := range regexp.MustCompile(`(?m)^[^#\s][^\r\n]*`).FindAllString(clientPlaces, -1) {
		if path.Base(pattern) == "node_modules" {
			pattern = path.Join(pattern, npmPackage, "package.json")
		}
		tops := []string{"."}
		if inHome, is := strings.CutPrefix(pattern, "~/"); is {
			tops, pattern = homes, inHome
		}
		for _, place := range h.glob(tops, pattern) {
			found, _, err := h.resolve(place)
			// A link to a package's program and that package are one client.
			if one, _, _ := strings.Cut(found.name, npmPackage); err == nil && !seen[one] && !h.isObsolete(place) {
				seen[one] = true
				clients = append(clients, result.InstalledClient{Path: h.at(place).File, Version: h.versionOf(found.name)})
			}
		}
	}
	return clients
}

// isObsolete reports whether an editor has replaced that extension, and only waits for its next start to delete it.
func (h *host) isObsolete(extension string) bool {
	var obsolete map[string]bool
	data, _ := h.read(path.Join(path.Dir(extension), ".obsolete"))
	return json.Unmarshal(data, &obsolete) == nil && obsolete[path.Base(extension)]
}

const npmPackage = "@anthropic-ai/claude-code"

// versionOf reads the version from npm's package.json, or from the name that the native installer gives
// the file, or Homebrew, Nix or an editor its directory.
func (h *host) versionOf(program string) string {
	dir := path.Dir(program)
	var installed struct{ Name, Version string }
	for _, manifest := range []string{path.Join(dir, "package.json"), path.Join(dir, "../package.json")} {
		if data, err := h.read(manifest); err == nil && json.Unmarshal(data, &installed) == nil &&
			strings.HasPrefix(installed.Name, npmPackage) {
			return asVersion(installed.Version)
		}
	}
	if named := regexp.MustCompile(`claude-code-(\d+\.\d+\.\d+)`).FindStringSubmatch(program); named != nil {
		return named[1]
	}
	return cmp.Or(asVersion(path.Base(program)), asVersion(path.Base(dir)))
}

func asVersion(text string) string {
	if catalog.IsVersion(text) {
		return text
	}
	return ""
}

var sandboxBlocked = diag.Define("sandbox-blocked", diag.Warning)

const (
	kernelSettings = "proc/sys/kernel"
	restriction    = kernelSettings + "/apparmor_restrict_unprivileged_userns"
	appArmorDir    = "etc/apparmor.d"
)

// checkAppArmor finds the restriction by which Ubuntu, since 24.04, keeps bubblewrap from making namespaces.
// dist.AppArmorScript decides in the same way whether to install a profile.
func (h *host) checkAppArmor(bwrap string) {
	if !h.restrictsNamespaces() || h.has(imageMark) { // an image has the profile that its engine gives it
		return
	}
	program := regexp.QuoteMeta(path.Join("/", bwrap))
	attaches := regexp.MustCompile(`(?m)^[^#\n]*` + program + `"?\s[^#\n]*\{`)
	allows := regexp.MustCompile(`(?m)^\s*(allow\s+)?userns\b`)
	profiles, _ := h.list(appArmorDir)
	if slices.ContainsFunc(profiles, func(name string) bool {
		profile, _ := h.read(name)
		return attaches.Match(profile) && allows.Match(profile) && !h.has(path.Join(appArmorDir, "disable", path.Base(name)))
	}) {
		return
	}
	h.Add(sandboxBlocked, h.at(appArmorDir), "AppArmor keeps bubblewrap from making namespaces, and no profile exempts /%s", bwrap).
		Detail("Every command in the sandbox fails. The Ansible role and the .deb install such a profile for /usr/bin/bwrap.")
}

// restrictsNamespaces asks the kernel, or for a tree that is not running, the distribution's release.
func (h *host) restrictsNamespaces() bool {
	if h.has(kernelSettings) {
		value, _ := h.read(restriction)
		return strings.TrimSpace(string(value)) == "1"
	}
	release, _ := h.read("etc/os-release")
	return regexp.MustCompile(`(?m)^ID="?ubuntu"?$`).Match(release) &&
		regexp.MustCompile(`(?m)^VERSION_ID="?(2[4-9]|[3-9]\d)\.`).Match(release)
}
