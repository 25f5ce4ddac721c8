package check

import (
	"cmp"
	"context"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

const (
	albClass           = "alb"
	albController      = "ingress.k8s.aws/alb"
	autoModeController = "eks.amazonaws.com/alb"
)

// controllers warns of Ingresses and Services that wait for an AWS Load Balancer Controller, where none is known.
// It is no error, since a workload or another blueprint may bring one.
func (r *run) controllers(ctx context.Context) diag.Findings {
	b := r.newBalancerCheck(ctx)
	if b.controllerUnit() != nil {
		return nil
	}
	holder, fix := "the cluster", "enable the add-on "+awsControllerName+", or list it with unmanaged: true if the cluster gets it in another way"
	if r.Live == nil {
		holder = "the blueprint"
	}
	if b.fallback() == autoMode {
		fix = "Auto Mode serves an IngressClass with the controller " + autoModeController + ", and the loadBalancerClass eks.amazonaws.com/nlb: use those"
	}
	var findings diag.Findings
	for _, u := range r.Result.Units {
		for _, o := range u.All() {
			if b.needsController(ctx, o) && !b.hasOthersController() && !r.hasAddress(ctx, o) {
				f := about(u, o, diag.NoController, " gets no load balancer: it needs the AWS Load Balancer Controller, which %s does not have", holder)
				findings = append(findings, warningIf(true, f.WithFix("%s", fix)))
			}
		}
	}
	return findings
}

func (b balancerCheck) needsController(ctx context.Context, o *chart.Object) bool {
	if wantsBalancer(o.Data) {
		// Auto Mode gives its own class to a Service that names none.
		taken := b.fallback() == autoMode && kube.Text(o.Data, "spec", "loadBalancerClass") == ""
		// Another's cluster may have any controller for Services, and up reports one that gets no address.
		return !taken && b.ours() && controllerOf(o.Data, builtIn) == awsController
	}
	class := ingressClassOf(o)
	if class == "" {
		return false
	}
	if controller := b.controllerOfClass(ctx, class); controller != "" {
		return controller == albController
	}
	return class == albClass
}

// hasAddress reports whether some controller has already given the live object its load balancer.
func (r *run) hasAddress(ctx context.Context, o *chart.Object) bool {
	live, _ := r.get(ctx, o.Ref)
	return len(kube.Items(live, "status", "loadBalancer", "ingress")) > 0
}

// ingressClassOf returns the class that an Ingress names, and "" for any other object.
func ingressClassOf(o *chart.Object) string {
	if !o.Is("networking.k8s.io", "Ingress") {
		return ""
	}
	return cmp.Or(o.Annotation("kubernetes.io/ingress.class"), kube.Text(o.Data, "spec", "ingressClassName"))
}

// controllerOfClass returns the controller of an IngressClass in the blueprint or the cluster, or "" if none is known.
func (r *run) controllerOfClass(ctx context.Context, name string) string {
	for _, u := range r.Result.Units {
		for _, o := range u.All() {
			if o.Is("networking.k8s.io", "IngressClass") && o.Name == name {
				return kube.Text(o.Data, "spec", "controller")
			}
		}
	}
	// Without the right to read it, it is not known.
	live, _ := r.get(ctx, kube.Ref{APIVersion: "networking.k8s.io/v1", Kind: "IngressClass", Name: name})
	return kube.Text(live, "spec", "controller")
}
