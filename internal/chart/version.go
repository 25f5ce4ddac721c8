package chart

import (
	"slices"
	"strings"
)

// SameVersion reports whether two chart versions are equal but for a leading v.
func SameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }

// Satisfies reports whether a chart's version is the one asked for. As in Helm, any build will do
// for a request that names none: 1.24.0+vendor0 satisfies 1.24.0.
func Satisfies(version, asked string) bool {
	release, _, _ := strings.Cut(version, "+")
	return SameVersion(version, asked) || SameVersion(release, asked)
}

// chooseVersion returns the one of a chart's versions to take, or "" if none will do.
// Of several builds it takes the first by name, so that publishing another does not move a cluster.
func chooseVersion(versions []string, asked string) string {
	exact := slices.IndexFunc(versions, func(version string) bool { return SameVersion(version, asked) })
	if exact >= 0 {
		return versions[exact]
	}
	for _, version := range slices.Sorted(slices.Values(versions)) {
		if Satisfies(version, asked) {
			return version
		}
	}
	return ""
}
