package desired

import (
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/render"
)

// Report returns a state's findings and more, masked and sorted, with the waived ones turned into warnings.
func (s *Source) Report(state *State, more ...diag.Findings) diag.Findings {
	all := slices.Concat(state.Target.Findings, state.Findings, slices.Concat(more...))
	for i, f := range all {
		if f.Severity == diag.Error && state.waivable(f) && state.waives(f) {
			all[i].Severity = diag.Warning
			all[i].Message += " (waived)"
		}
	}
	return s.Masker.Findings(all).Sorted()
}

func (s *State) unitsOf(addon string) []*render.Unit {
	if s.Result == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Result.Units), func(u *render.Unit) bool { return u.Addon != addon })
}

// waivable is false for findings that leave nothing to install, or that guard secrets or what belongs to others.
func (s *State) waivable(f diag.Finding) bool {
	never := []diag.Code{diag.InvalidBlueprint, diag.MissingChart, diag.DigestMismatch, diag.RenderError, diag.Retired, diag.Cycle, diag.NotOwned, diag.SecretExposed}
	return !slices.Contains(never, f.Code) && !slices.ContainsFunc(s.unitsOf(f.Addon), func(u *render.Unit) bool { return u.BrokenBy(f) })
}

// waives reports whether the blueprint waives a finding. A component's waiver does not cover what is about another component.
func (s *State) waives(f diag.Finding) bool {
	addon := s.Base.Addons[f.Addon]
	for name, component := range addon.Components {
		if !slices.Contains(component.Waive, string(f.Code)) {
			continue
		}
		subjects := slices.DeleteFunc(s.unitsOf(f.Addon), func(u *render.Unit) bool { return !isAbout(f, u) })
		if len(subjects) == 0 || slices.ContainsFunc(subjects, func(u *render.Unit) bool { return u.Key == f.Addon+"/"+name }) {
			return true
		}
	}
	return slices.Contains(addon.Waive, string(f.Code))
}

// isAbout reports whether a finding names one of a unit's objects or, if it names none, one of its places in the blueprint.
func isAbout(f diag.Finding, u *render.Unit) bool {
	if f.Object != "" {
		return slices.ContainsFunc(u.All(), func(o *chart.Object) bool { return o.String() == f.Object })
	}
	places := []diag.Position{u.Position, u.Wait.Position, u.Rollback.Position}
	for _, patch := range u.Patches {
		places = append(places, patch.Position())
	}
	if u.Values != nil {
		for _, origin := range u.Values.Origins() {
			places = append(places, u.PositionOf(origin.Path...))
		}
	}
	return slices.Contains(places, f.Position)
}
