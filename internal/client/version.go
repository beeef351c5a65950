package client

import (
	"regexp"

	"golang.org/x/mod/semver"
)

var versionPattern = regexp.MustCompile(`^\d+\.\d+\.\d+`)

// IsVersion reports whether the client takes the text as a version. It silently ignores "3.0" and ranges.
func IsVersion(text string) bool { return versionPattern.MatchString(text) && semver.IsValid("v"+text) }

// CompareVersions orders two client versions.
func CompareVersions(a, b string) int { return semver.Compare("v"+a, "v"+b) }
