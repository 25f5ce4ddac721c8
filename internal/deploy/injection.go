package deploy

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/plan"
)

// maxRestarts allows for EKS, which takes some seconds to learn of a new association.
const maxRestarts = 4

// confirmRole adds to a release's decision the restart of pods that lack their IAM role.
// EKS gives a pod its credentials only at its creation, so a role that comes later never reaches it.
func (l *live) confirmRole(ctx context.Context, u *render.Unit, d *decision) error {
	if u.Identity == nil || l.session.cloud == nil {
		return nil
	}
	missed, err := l.withoutRole(ctx, u)
	if err != nil || d.Action == plan.None && len(missed) == 0 {
		return err
	}
	if d.Action == plan.None {
		d.Action, d.Reason = plan.Update, "its pods started without their IAM role, and are restarted"
	}
	for _, o := range missed {
		d.Changes = append(d.Changes, plan.Change{Object: o.String(), Field: "pods", From: "without the role", To: "restarted"})
	}
	install := d.Run
	d.Run = func(ctx context.Context, report graph.Report) error {
		if install != nil {
			if err := install(ctx, report); err != nil {
				return err
			}
		}
		return bounded(u.Timeout, func(ctx context.Context, report graph.Report) error { return l.restartForRole(ctx, u, report) })(ctx, report)
	}
	return nil
}

// confirmManagedRoles does the same for EKS add-ons, whose steps know nothing of pods.
func (w *work) confirmManagedRoles(ctx context.Context) error {
	for _, u := range w.result.Units {
		// One that the blueprint only implies may be someone else's.
		if _, listed := w.blueprint.Addons[u.Addon]; w.live == nil || u.EKS == nil || !listed && !w.blueprint.Cluster.Managed() {
			continue
		}
		d := decide(plan.None, "")
		helps, err := w.restartHelps(ctx, u)
		if helps {
			err = w.confirmRole(ctx, u, d)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", u.Key, err)
		}
		if d.Action == plan.None {
			continue
		}
		step := &graph.Step{Step: plan.Step{ID: "pods/" + u.Key, Addon: u.Addon, Action: d.Action, Reason: d.Reason, Changes: d.Changes}, Run: d.Run}
		w.need(step, cloud.AddonStep(u.Key), "it annotates the service account")
		w.need(step, cloud.IdentityStep(u.Key), "pods get their role only when they start")
		if w.graph.Add(step); w.deletesInAWS() {
			w.preferIfPresent(cloud.StepDrained, step.ID, "its pods may rely on what is removed")
		}
	}
	return nil
}

// restartHelps reports whether new pods of an EKS add-on would get its role. With IRSA it is EKS that
// chooses which service account to annotate, and the blueprint's may not be that one.
func (w *work) restartHelps(ctx context.Context, u *render.Unit) (bool, error) {
	if u.Identity == nil || !u.Identity.IRSA {
		return u.Identity != nil, nil
	}
	if step := w.graph.Step(cloud.AddonStep(u.Key)); step != nil &&
		(step.Action == plan.Create || slices.ContainsFunc(step.Changes, func(c plan.Change) bool { return c.Field == "role" })) {
		return true, nil
	}
	account, err := w.client.Metadata(ctx, kube.Core("ServiceAccount", u.Identity.Namespace, u.Identity.ServiceAccount))
	return err == nil && kube.Text(account, "metadata", "annotations", resolve.RoleAnnotation) == u.Identity.ARN, err
}

// roleVariable returns the role that a pod or its template names for IRSA, if it does.
func roleVariable(pod map[string]any) string {
	for _, container := range kube.Items(pod, "spec", "containers") {
		for _, variable := range kube.Items(container, "env") {
			if kube.Text(variable, "name") == "AWS_ROLE_ARN" {
				return kube.Text(variable, "value")
			}
		}
	}
	return ""
}

// workloadsOf returns a unit's objects. Those of an EKS add-on are known only to the cluster.
func (l *live) workloadsOf(ctx context.Context, u *render.Unit) ([]*chart.Object, error) {
	if u.EKS == nil {
		return slices.Clone(u.Objects), nil
	}
	var objects []*chart.Object
	for _, kind := range []string{"DaemonSet", "Deployment", "StatefulSet"} {
		found, err := l.client.List(ctx, kube.Ref{APIVersion: "apps/v1", Kind: kind, Namespace: u.Identity.Namespace}, kube.Query{})
		if err != nil {
			return nil, err
		}
		for _, data := range found {
			objects = append(objects, &chart.Object{Ref: kube.RefOf(data), Data: data})
		}
	}
	return objects, nil
}

// withoutRole returns the unit's workloads that have a running pod to which EKS gave no credentials, or an earlier role's.
func (l *live) withoutRole(ctx context.Context, u *render.Unit) ([]*chart.Object, error) {
	volume := "eks-pod-identity-token"
	if u.Identity.IRSA {
		volume = "aws-iam-token"
	}
	pods, err := l.client.List(ctx, kube.Core("Pod", u.Identity.Namespace, ""), kube.Query{Fields: "spec.serviceAccountName=" + u.Identity.ServiceAccount})
	pods = slices.DeleteFunc(pods, func(pod map[string]any) bool {
		phase, bound := kube.Text(pod, "status", "phase"), !u.Identity.IRSA || roleVariable(pod) == u.Identity.ARN
		return phase == "Succeeded" || phase == "Failed" || kube.Field(pod, "metadata", "deletionTimestamp") != nil ||
			bound && slices.ContainsFunc(kube.Items(pod, "spec", "volumes"), func(v map[string]any) bool { return kube.Text(v, "name") == volume })
	})
	if err != nil || len(pods) == 0 {
		return nil, err
	}
	injector, err := l.client.Metadata(ctx, kube.Ref{APIVersion: "admissionregistration.k8s.io/v1", Kind: "MutatingWebhookConfiguration", Name: "pod-identity-webhook"})
	if injector == nil {
		// No restart would help.
		return nil, err
	}
	workloads, err := l.workloadsOf(ctx, u)
	return slices.DeleteFunc(workloads, func(o *chart.Object) bool {
		rolls := o.Group() == "apps" && o.Namespace == u.Identity.Namespace && kube.Text(o.Data, "spec", "updateStrategy", "type") != "OnDelete"
		// EKS leaves alone a container that names a role itself.
		return !rolls || roleVariable(kube.PodTemplate(o.Data)) != "" || !slices.ContainsFunc(pods, func(pod map[string]any) bool {
			return kube.Selects(kube.Map(o.Data, "spec", "selector"), kube.LabelsOf(pod))
		})
	}), err
}

// restartForRole restarts workloads as "kubectl rollout restart" does, so that each keeps to its own strategy.
func (l *live) restartForRole(ctx context.Context, u *render.Unit, report graph.Report) error {
	for restarts := 0; ; restarts++ {
		missed, err := l.withoutRole(ctx, u)
		if err != nil || len(missed) == 0 {
			return err
		}
		if restarts == maxRestarts {
			return fmt.Errorf("the pods of %s still start without the role %s; see that nothing else changes their service account %s, and run up again",
				missed[0].Ref, u.Identity.ARN, u.Identity.ServiceAccount)
		}
		select {
		case <-time.After(time.Duration(restarts) * 5 * time.Second):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		for _, o := range missed {
			report(fmt.Sprintf("restarting %s, whose pods lack their role", o.Ref))
			patch := map[string]any{}
			kube.Ensure(patch, "spec", "template", "metadata", "annotations")["kubectl.kubernetes.io/restartedAt"] = time.Now().Format(time.RFC3339Nano)
			if _, err := l.client.Patch(ctx, o.Ref, patch, kube.Write{Manager: kube.Manager, Quiet: true}); err != nil {
				return fmt.Errorf("restart %s: %w", o.Ref, err)
			}
		}
		if l.session.skipsWait(u) {
			return nil
		}
		if err := l.client.Wait(ctx, chart.Refs(missed), kube.HealthOf, report); err != nil {
			return err
		}
	}
}
