package client

import (
	"regexp"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// Version is the release that every fact here was measured on, and that the targets are tested with.
const Version = "2.1.358"

var versionPattern = regexp.MustCompile(`^\d+\.\d+\.\d+`)

// IsVersion reports whether the client takes the text as a version. It silently ignores "3.0" and ranges.
func IsVersion(text string) bool { return versionPattern.MatchString(text) && semver.IsValid("v"+text) }

// CompareVersions orders two client versions.
func CompareVersions(a, b string) int { return semver.Compare("v"+a, "v"+b) }

// VersionRange returns the oldest and the newest release that may start. Each is nil where the client honours no such bound.
func (v *View) VersionRange() (oldest, newest *tree.Node) {
	bound := func(key string) *tree.Node {
		if value := v.managed.Get(key); IsVersion(value.Str()) {
			return value
		}
		return nil
	}
	return bound(KeyMinimumVersion), bound(KeyMaximumVersion)
}

// VersionBlock returns the bound under which that release refuses to start. Its value is nil if the release is within range.
func (v *View) VersionBlock(version string) Setting {
	switch oldest, newest := v.VersionRange(); {
	case oldest != nil && CompareVersions(version, oldest.Text) < 0:
		return Setting{KeyMinimumVersion, oldest}
	case newest != nil && CompareVersions(version, newest.Text) > 0:
		return Setting{KeyMaximumVersion, newest}
	}
	return Setting{}
}

// NewerThan reports whether the key is known to have come after that release.
func (e *Entry) NewerThan(version string) bool {
	return e.Since != "" && !strings.HasPrefix(e.Since, "<=") && CompareVersions(e.Since, version) > 0
}
