package deploy

import (
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart/generated"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// hideGenerated masks the passwords and keys that a chart made up, wherever it has put them.
func (l *live) hideGenerated(values []generated.Value) {
	for _, v := range values {
		secret := v.Text
		if v.Key != "" {
			secret = v.Key
		}
		// A short one is a suffix for a name, and would match ordinary text.
		if len(secret) >= 8 {
			l.session.hide(secret, strings.ToLower(secret), strings.ToUpper(secret))
		}
	}
}

func regenerating(draft *release.Draft) string {
	if !draft.Generates() {
		return "--regenerate asks for a new revision, though the chart generates no password, key or certificate"
	}
	return "its generated passwords, keys and certificates are made anew; data that holds the old ones is not changed"
}

// checkRegenerate refuses the names in Regenerate that would have no effect.
func (s *Session) checkRegenerate(d *desired) diag.Findings {
	var findings diag.Findings
	var known []string
	for _, u := range d.result.Units {
		known = append(known, u.Addon, u.Key)
		switch {
		case !named(s.options.Regenerate, u):
		case u.EKS != nil || d.delivers(u):
			findings = append(findings, u.Errorf(diag.InvalidBlueprint, "Slipway does not install %s itself, and so cannot regenerate its values", u.Key).
				WithFix("delete the Secret that holds them, and have it installed again"))
		case len(s.options.Only) > 0 && !named(s.options.Only, u):
			findings = append(findings, u.Errorf(diag.InvalidBlueprint, "--regenerate names %s, which --only leaves out", u.Key).WithFix("add --only %s", u.Key))
		}
	}
	for _, name := range s.options.Regenerate {
		if !slices.Contains(known, name) {
			findings = append(findings, diag.Errorf(diag.InvalidBlueprint, s.base.Position("addons"), "--regenerate: %v", resolve.NoSuchAddon(name, known)).
				WithFix("name an add-on of the blueprint"))
		}
	}
	return findings
}
