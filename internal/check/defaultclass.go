package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
)

// defaultClassOption is the option with which a blueprint says whether an entry's storage class is the default.
const defaultClassOption = "defaultClass"

// displacedClasses refuses a class of the catalog's that would become the default beside another. Kubernetes
// gives new claims the newest default, so they would move to other disks without a word.
func (r *run) displacedClasses() diag.Findings {
	today := r.liveDefaults()
	after := r.defaultsAfter(today)
	var findings diag.Findings
	for _, u := range r.Result.Units {
		if !r.catalogDecides(u) {
			continue
		}
		for _, o := range u.All() {
			if !isDefaultClass(o.Data) {
				continue
			}
			others := displaced(o.Name, today, after)
			if len(others) > 0 {
				findings = append(findings, classChoice(u, o, others))
			}
		}
	}
	return findings
}

// displaced returns the default classes that one would take claims from. One that is a default already takes none.
func displaced(class string, today, after map[string]bool) []string {
	if today[class] {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(other string) bool { return other == class || !after[other] })
}

// catalogDecides reports whether the blueprint leaves a unit's storage classes as the catalog has them.
func (r *run) catalogDecides(u *render.Unit) bool {
	if !u.Wired || len(u.Manifests) > 0 || r.Blueprint.Addons[u.Addon].Options[defaultClassOption] != nil {
		return false
	}
	// Each chart has its own key for this, so any value of the user's may be what asks for it.
	return len(u.Users) == 0
}

// liveDefaults says of each class in the cluster whether it is a default.
func (r *run) liveDefaults() map[string]bool {
	defaults := map[string]bool{}
	if r.Live != nil {
		for _, class := range r.Live.StorageClasses {
			defaults[kube.RefOf(class).Name] = hasDefaultMark(class)
		}
	}
	return defaults
}

// defaultsAfter says the same for the cluster with the blueprint's classes in it.
func (r *run) defaultsAfter(today map[string]bool) map[string]bool {
	defaults := maps.Clone(today)
	for _, u := range r.Result.Units {
		if bringsEKSClass(u) {
			defaults[eksDefaultClass] = true
		}
		for _, o := range u.All() {
			if o.Is("storage.k8s.io", "StorageClass") {
				defaults[o.Name] = hasDefaultMark(o.Data)
			}
		}
	}
	return defaults
}

func isDefaultClass(object map[string]any) bool {
	return kube.RefOf(object).Is("storage.k8s.io", "StorageClass") && hasDefaultMark(object)
}

func classChoice(u *render.Unit, o *chart.Object, others []string) diag.Finding {
	names := strings.Join(others, " and ")
	f := u.Errorf(diag.ChoiceNeeded, "its storage class %s would become the default, and take new claims from %s", o.Name, names)
	f.Object = o.String()
	if _, declared := u.Entry.Options[defaultClassOption]; !declared {
		return f.WithFix("give %s waive: [%s] if that is meant", u.Addon, diag.ChoiceNeeded)
	}
	return f.WithFix("give %s options: {%s: false} to keep %s the default, or {%[2]s: true}", u.Addon, defaultClassOption, names)
}
