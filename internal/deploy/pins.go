package deploy

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/pins"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// pinned is a blueprint's share of its lock file.
type pinned struct {
	// file is nil if there is none.
	file *pins.File
	// section is the blueprint's file name, which unlike its name does not change with the environment.
	section string
	set     pins.Set
}

// readLock reads the lock file. Its faults are kept for the commands that use add-ons, so they cannot stop a teardown.
func (s *Session) readLock(ctx context.Context) {
	file, findings := pins.Read(ctx, s.base.LockFile)
	s.unusable = append(s.unusable, findings...)
	s.pinned = pinned{file: file, section: s.base.Name}
	if own := s.base.Position().File; own != "" {
		s.pinned.section = filepath.Base(own)
	}
	if file != nil {
		s.pinned.set = file.Blueprints[s.pinned.section]
	}
}

// resolve returns a blueprint's components at the versions of the lock file, and says what that does not cover.
func (s *Session) resolve(b *blueprint.Blueprint, f facts) ([]*resolve.Component, diag.Findings) {
	components, findings := resolveHeld(b, s.catalog, s.pinned.set, f)
	findings = append(findings, s.unusable...)
	if s.pinned.file == nil {
		return components, findings
	}
	const fix = `run "slipway lock"`
	name := filepath.Base(b.LockFile)
	if s.pinned.set == nil {
		return components, append(findings, diag.Warningf(diag.NotLocked, s.pinned.file.Position("", ""), "%s has no pins for %s", name, s.pinned.section).WithFix(fix))
	}
	for _, c := range components {
		switch pin := s.pinned.set[c.Key]; {
		case published(c) && c.Chart.Digest == "" && pin.Version != "" && pin.Chart != c.Chart.Name:
			findings = append(findings, c.Errorf(diag.NotLocked, "%s holds %s at %s %s, and it would now be the chart %s", name, c.Key, cmp.Or(pin.Chart, pin.EKS), pin.Version, c.Chart.Name).
				WithFix(`run "slipway lock --update %s" to accept that`, c.Addon))
		case published(c) && c.Chart.Digest == "":
			findings = append(findings, c.Warningf(diag.NotLocked, "%s has no digest for %s %s", name, c.Chart.Name, c.Chart.Version).WithFix(fix))
		case c.EKS != nil && c.EKS.Version == "":
			findings = append(findings, c.Warningf(diag.NotLocked, "%s has no version of %s for Kubernetes %s", name, c.EKS.Name, minorText(f.minor)).
				WithFix(fix+" with AWS credentials"))
		}
	}
	return components, findings
}

// resolveHeld resolves a blueprint with pins. A version that the blueprint states goes before a pin.
func resolveHeld(b *blueprint.Blueprint, entries *catalog.Catalog, set pins.Set, f facts) ([]*resolve.Component, diag.Findings) {
	components, findings := resolve.Resolve(b, entries.Holding(set), f.forCatalog(b))
	for _, c := range components {
		switch pin := set[c.Key]; {
		case published(c) && pin.Chart == c.Chart.Name && chart.SameVersion(pin.Version, c.Chart.Version):
			c.Chart.Digest = pin.Digest
		case c.EKS != nil && pin.EKS == c.EKS.Name && pin.Kubernetes == minorText(f.minor):
			c.EKS.Version = cmp.Or(c.EKS.Version, pin.Version)
		}
	}
	return components, findings
}

// published reports whether a component's chart comes from a repository.
func published(c *resolve.Component) bool { return c.Chart != nil && c.Chart.Path == "" }

// outline is what the commands that list and copy start from.
type outline struct {
	*view
	blueprint *blueprint.Blueprint
	facts     facts
}

// outline expands the blueprint for the cluster as it is. Secrets that cannot be read get stand-ins, since no value is installed.
func (s *Session) outline(ctx context.Context) (*outline, error) {
	v, err := s.observe(ctx, mayReach)
	if err != nil {
		return nil, err
	}
	unasked := slices.Clone(v.notes)
	f, _, err := s.aim(v)
	if err != nil {
		return nil, err
	}
	s.readSecrets(ctx, &view{aws: v.aws})
	b, findings := s.source.Expand(ctx, f.forBlueprint(s.secrets))
	v.notes = unasked
	return &outline{view: v, blueprint: b, facts: f}, slices.Concat(v.findings, findings, s.unusable).Err()
}
