package verify

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/diag"
)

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
