package gitops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/kube"
)

// Engine is Argo CD or Flux. String gives its name as its makers write it.
type Engine interface {
	fmt.Stringer
	Traits() Traits

	// Tracks reports whether a live object is one that the Application or Kustomization of a name applied.
	Tracks(name string, live Object) bool
	// Lists reports whether the revision that a root last read still holds an object, and Pending whether it has still to apply that.
	Lists(root Object, ref kube.Ref) bool
	Pending(root Object, ref kube.Ref) bool
	// Guard returns the annotations that keep the engine from pruning a live object, or nil if it needs none.
	// dropped says that its chart no longer has it.
	Guard(live Object, dropped bool) Object

	// These return patches for one of the engine's objects, or nil. After Suspend it neither syncs the object nor acts
	// on its deletion, until Resume. Refresh has it read the source now, Reassess look at the object again,
	// and Restart start a sync as the object's own policy would, even after a failure.
	Suspend() Object
	Resume() Object
	Refresh() Object
	Reassess(live Object) Object
	Restart(live Object) Object

	// CheckSettings judges the engine's own configuration. get returns one of its ConfigMaps, or nil if that is not known.
	CheckSettings(d *Delivery, get func(kube.Ref) Object) diag.Findings

	state(live Object) State
	// prepare adapts an add-on's item, build makes the objects of all items, and checkAddon finds what the engine cannot do for one.
	prepare(ctx context.Context, d *Delivery, item *Item) diag.Findings
	build(d *Delivery) diag.Findings
	checkAddon(d *Delivery, item *Item) diag.Findings
	// checkECR judges a chart in a private ECR registry.
	checkECR(at diag.Position, fix string) diag.Finding
}

// Traits are the plain facts of an engine.
type Traits struct {
	// Name is the blueprint's for it, and Addon the catalog's. Namespace is where it runs by default.
	Name, Addon, Namespace string
	// Kinds are those of the objects that it is given. The first installs an add-on, and CRD defines that one.
	Kinds []kube.Ref
	CRD   string
	// FieldManager applies the files of a repository.
	FieldManager string
	// UsesHelm is set if it makes a Helm release of a chart, and renders it again only when it changes.
	// Otherwise it renders at every comparison, and applies the objects itself.
	UsesHelm bool
}

// Engines returns all that there are.
func Engines() []Engine { return []Engine{argoCD{}, fluxCD{}} }

// EngineNamed returns the engine that a blueprint or a receipt names.
func EngineNamed(name string) Engine {
	if name == blueprint.Flux {
		return fluxCD{}
	}
	return argoCD{}
}

// EngineOf returns the engine that reconciles an object, or nil.
func EngineOf(ref kube.Ref) Engine {
	switch {
	case ref.Is("argoproj.io", "Application"):
		return argoCD{}
	case strings.HasSuffix(ref.Group(), ".toolkit.fluxcd.io"):
		return fluxCD{}
	}
	return nil
}

// Installs reports whether an object is an Application, a HelmRelease or a Kustomization, and not a source.
func Installs(ref kube.Ref) bool {
	return EngineOf(ref) != nil && slices.Contains([]string{"Application", "HelmRelease", "Kustomization"}, ref.Kind)
}

// Namespace returns where a blueprint's engine runs, when no add-on says so.
func Namespace(g blueprint.GitOps) string {
	return cmp.Or(g.Namespace, EngineNamed(g.Engine).Traits().Namespace)
}

// Controllers is the label selector for the workloads that run either engine.
const Controllers = "app.kubernetes.io/part-of in (argocd,flux)"

// State is how far an engine has got with an item.
type State struct {
	// Answered is set once a controller has looked at the object, and Current while its answer is about the present spec.
	Answered, Current bool
	// Applied is set when the cluster has what the source holds, and Ready when that also works.
	Applied, Ready bool
	// Running is set while a sync is under way.
	Running bool
	// Faulty is set when the engine reports an error, and Failed when it has also stopped trying.
	Faulty, Failed bool
	// NoFolder is set when the repository does not have the source's path.
	NoFolder bool
	// Reason is empty for an item that is ready.
	Reason string
}

// StateOf judges a live Application, or one of Flux's objects.
func StateOf(live Object) State {
	switch {
	case live == nil:
		return State{Reason: "it does not exist"}
	case Suspended(live):
		return State{Answered: true, Reason: "it is suspended"}
	}
	return EngineOf(kube.RefOf(live)).state(live)
}

// Suspended reports whether the engine has been told to leave an object alone.
func Suspended(live Object) bool {
	return Annotation(live, argoSkip) == "true" || kube.Field(live, "spec", "suspend") == true
}
