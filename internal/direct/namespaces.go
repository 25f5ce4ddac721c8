package direct

import (
	"context"
	"maps"
	"slices"
	"strings"

	psa "k8s.io/pod-security-admission/api"

	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/plan"
)

// namespace decides the step that makes a namespace and sets its labels.
func (d decider) namespace(n render.Namespace) *cluster.Step {
	live := d.Namespaces[n.Name]
	if live != nil && !kube.Terminating(live) {
		return relabel(live, n.Labels, d.ourLabels(live))
	}
	step := cluster.NewStep(graph.Namespace.ID(n.Name), plan.Create, "does not exist")
	step.AddNamespace(n)
	step.Ops = []graph.Op{createNamespace{cluster.DefaultLimit, n, live}}
	return step
}

// ourLabels returns the keys of the labels that this owner alone has set on a namespace, but for Slipway's own marks.
// Format 1 has one field manager for all owners, which counts where it can be no other's.
func (d decider) ourLabels(namespace map[string]any) []string {
	ours := []string{kube.LabelManager(d.Owner)}
	if d.Labelled(namespace) || len(d.Sorted(d.OthersRelease)) == 0 {
		ours = append(ours, kube.Manager)
	}
	var keys []string
	theirs := []string{kube.OwnerLabel, resolve.TeamLabel, "kubernetes.io/metadata.name"}
	for _, manager := range kube.Managers(namespace) {
		if slices.Contains(ours, manager) {
			keys = append(keys, kube.LabelsSetBy(namespace, manager)...)
		} else {
			theirs = append(theirs, kube.LabelsSetBy(namespace, manager)...)
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(theirs, key) })
}

// relabel decides the step that sets some labels of a namespace and drops others.
func relabel(live map[string]any, want map[string]string, drop []string) *cluster.Step {
	ref, have := kube.RefOf(live), kube.LabelsOf(live)
	step := cluster.NewStep(graph.Namespace.ID(ref.Name), plan.None, "exists")
	patch := map[string]any{}
	for _, key := range drop {
		patch[key] = nil
	}
	for key, value := range want {
		patch[key] = value
		if have.Has(key) && have[key] == value {
			delete(patch, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(patch)) {
		step.Changes = append(step.Changes, plan.Change{Object: ref.String(), Field: labelField(key), From: have[key], To: want[key]})
	}
	if level, changes := Relabels(&step.Step, psa.EnforceLevelLabel); changes {
		step.Effects = cluster.LevelEffects(ref.Name, have[psa.EnforceLevelLabel], level)
	}
	if len(patch) > 0 {
		step.Set(plan.Update, "its labels differ")
		step.Ops = []graph.Op{labelNamespace{Ref: ref, Labels: patch}}
	}
	return step
}

func labelField(key string) string { return "metadata.labels[" + key + "]" }

// Relabels reports whether a namespace's step changes one of its labels, and to what. The value is empty for a label that is dropped.
func Relabels(step *graph.Step, key string) (value string, changes bool) {
	for _, c := range step.Changes {
		if c.Field == labelField(key) {
			return c.To, true
		}
	}
	return "", false
}

// formerNamespaces decides the steps that drop our labels from the namespaces that the blueprint no longer has.
func (d decider) formerNamespaces() []*cluster.Step {
	var steps []*cluster.Step
	for _, name := range slices.Sorted(maps.Keys(d.Namespaces)) {
		live := d.Namespaces[name]
		if d.state.Result.Order.Step(graph.Namespace.ID(name)) != nil || kube.Terminating(live) {
			continue
		}
		drop := slices.DeleteFunc(d.ourLabels(live), func(key string) bool {
			// Pods may stay there, and a lost line must not lift their limits.
			return strings.HasPrefix(key, "pod-security.kubernetes.io/") && kube.LabelsOf(live)[key] != "privileged"
		})
		if len(drop) > 0 && !d.hasUnmanaged(name) {
			step := relabel(live, nil, drop)
			step.Reason = "the blueprint no longer has its labels"
			steps = append(steps, step)
		}
	}
	return steps
}

// hasUnmanaged reports whether a namespace has a release that is, or may once have been, an unmanaged add-on. Its pods rely on the labels.
func (d decider) hasUnmanaged(namespace string) bool {
	inside := func(name string) bool { return strings.HasPrefix(name, namespace+"/") }
	return len(d.Sorted(func(h release.History) bool { return h.Namespace == namespace && h.Last().Owner == "" })) > 0 ||
		slices.ContainsFunc(d.Leaving, func(l Leaving) bool { return inside(l.Release) && d.state.Unmanaged(l.Note.Addon) }) ||
		slices.ContainsFunc(d.Holders, func(h cluster.Holder) bool { return inside(h.Release) && h.Unmanaged })
}

// createNamespace makes a namespace, once the terminating one of that name, if any, has gone.
type createNamespace struct {
	graph.Limit
	Namespace   render.Namespace
	Terminating map[string]any
}

func (op createNamespace) Run(ctx context.Context, c *cluster.Client, report graph.Report) error {
	if op.Terminating != nil {
		if err := c.Kube.WaitGone(ctx, []map[string]any{op.Terminating}, report); err != nil {
			return err
		}
	}
	ref := kube.Core("Namespace", "", op.Namespace.Name)
	labels := map[string]any{kube.OwnerLabel: c.Owner}
	for key, value := range op.Namespace.Labels {
		labels[key] = value
	}
	return kube.Retry(ctx, report, func() error {
		object := map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": map[string]any{"name": ref.Name, "labels": labels}}
		_, err := c.Kube.Apply(ctx, ref, object, kube.Write{Manager: kube.LabelManager(c.Owner)})
		return err
	})
}

// labelNamespace sets a namespace's labels, and removes those whose value is nil.
type labelNamespace struct {
	graph.Limit
	Ref    kube.Ref
	Labels map[string]any
}

func (op labelNamespace) Run(ctx context.Context, c *cluster.Client, _ graph.Report) error {
	return c.Kube.LabelAs(ctx, kube.LabelManager(c.Owner), op.Ref, op.Labels)
}
