package hazard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	psa "k8s.io/pod-security-admission/api"

	"github.com/eks-slipway/slipway/internal/direct"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/plan"
)

// Level is a change of the Pod Security level that a namespace enforces.
type Level struct {
	Namespace string
	// From and To are empty where there is no label.
	From, To string
	// Stated is set if the blueprint, or one of its objects, has the new level in so many words.
	Stated bool
}

func (p Plan) levels() []Level {
	var levels []Level
	for _, name := range slices.Sorted(maps.Keys(p.Direct.Namespaces)) {
		live := p.Direct.Namespaces[name]
		from := kube.LabelsOf(live)[psa.EnforceLevelLabel]
		if from == "" || kube.Terminating(live) {
			continue
		}
		level := Level{Namespace: name, From: from, To: from, Stated: resolve.StatesPodSecurity(p.State.Blueprint, name)}
		if step := p.Steps.Step(graph.Namespace.ID(name)); step != nil {
			if to, changes := direct.Relabels(step, psa.EnforceLevelLabel); changes {
				level.To = to
			}
		}
		p.applyObjects(&level, live)
		if level.To != from {
			levels = append(levels, level)
		}
	}
	return levels
}

// applyObjects changes a level as the Namespace objects of charts and manifests will.
func (p Plan) applyObjects(level *Level, live map[string]any) {
	for _, u := range p.State.Result.Units {
		for _, o := range u.Objects {
			if !o.Is("", "Namespace") || o.Name != level.Namespace || actionIn(p.Steps, u.Step()) == plan.None {
				continue
			}
			if stated := kube.LabelsOf(o.Data)[psa.EnforceLevelLabel]; stated != "" {
				level.To, level.Stated = stated, true
			} else if setByInstallersAlone(live) && level.To == level.From {
				level.To = ""
			}
		}
	}
}

// setByInstallersAlone reports whether a namespace loses its level when it is applied without one.
func setByInstallersAlone(namespace map[string]any) bool {
	installers := []string{release.FieldManager, gitops.ArgoManager, "helm-controller"}
	setters := slices.DeleteFunc(kube.Managers(namespace), func(manager string) bool {
		return !slices.Contains(kube.LabelsSetBy(namespace, manager), psa.EnforceLevelLabel)
	})
	return len(setters) > 0 && !slices.ContainsFunc(setters, func(manager string) bool { return !slices.Contains(installers, manager) })
}

// loosened returns a hazard for each namespace whose level falls though nothing says that it should.
func loosened(levels []Level) []plan.Hazard {
	var hazards []plan.Hazard
	for _, l := range levels {
		to := cmp.Or(l.To, string(psa.LevelPrivileged))
		// A level that cannot be read is enforced as restricted, which is also what ParseLevel returns for it.
		before, _ := psa.ParseLevel(l.From)
		after, _ := psa.ParseLevel(to)
		if l.Stated || psa.CompareLevels(after, before) >= 0 {
			continue
		}
		hazards = append(hazards, plan.Hazard{
			Kind:    plan.Exposure,
			Message: fmt.Sprintf("Pod Security in the namespace %s falls from %s to %s, since the blueprint states no level for it", l.Namespace, l.From, to),
			Objects: []string{kube.Core("Namespace", "", l.Namespace).String()},
			Fix:     fmt.Sprintf("write %s to keep it, or %s to loosen it, as its team's podSecurity or as the label %s of its Namespace object", l.From, to, psa.EnforceLevelLabel),
		})
	}
	return hazards
}
