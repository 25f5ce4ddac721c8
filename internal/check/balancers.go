package check

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
)

const (
	nameLabel         = "app.kubernetes.io/name"
	awsControllerName = "aws-load-balancer-controller"
	defaultSchemeFlag = "--default-load-balancer-scheme="
)

// balancerCheck looks at who can reach the load balancers of Services.
type balancerCheck struct {
	*run
	// running lists the cluster's AWS Load Balancer Controllers, which few runs need to know.
	running func() []map[string]any
}

func (r *run) newBalancerCheck(ctx context.Context) balancerCheck {
	return balancerCheck{run: r, running: sync.OnceValue(func() []map[string]any {
		// Without the right to list them, none is known.
		found, _ := r.list(ctx, kube.Ref{APIVersion: "apps/v1", Kind: "Deployment"}, nameLabel+"="+awsControllerName)
		return found
	})}
}

// balancers finds load balancers that would be public by accident, and public ones that a default would close.
func (r *run) balancers(ctx context.Context) diag.Findings {
	b := r.newBalancerCheck(ctx)
	var findings diag.Findings
	for _, u := range r.Result.Units {
		for _, o := range u.All() {
			if wantsBalancer(o.Data) {
				findings = append(findings, b.rendered(ctx, u, o)...)
			}
		}
		findings = append(findings, b.madeAtRuntime(ctx, u)...)
	}
	return findings
}

func (b balancerCheck) rendered(ctx context.Context, u *render.Unit, o *chart.Object) diag.Findings {
	wanted := exposureOf(o.Data)
	if publicByAccident(wanted) && controllerOf(o.Data, b.fallback()) == builtIn && !b.hasController() {
		return diag.Findings{accident(u, o)}
	}
	if wanted == (resolve.Exposure{}) {
		return nil
	}
	live, err := b.get(ctx, o.Ref)
	if err != nil {
		return unreadBalancers(u, err)
	}
	maker := controllerOf(live, b.fallback())
	if !b.isPublic(live) || maker.scheme(wanted) != resolve.Internal {
		return nil
	}
	if u.DefaultScheme == resolve.Internal {
		return diag.Findings{schemeNeeded(u, o.Ref)}
	}
	if maker != builtIn {
		return nil
	}
	f := about(u, o, diag.PublicBalancer, " has a public load balancer, which stays public: EKS's built-in controller never changes the scheme of one")
	return diag.Findings{warningIf(true, f.WithFix("delete the Service and run up, which makes an internal one with a new address"))}
}

// madeAtRuntime looks at the Services that an add-on's own controller has made.
func (b balancerCheck) madeAtRuntime(ctx context.Context, u *render.Unit) diag.Findings {
	if u.DefaultScheme != resolve.Internal || u.Part.Balancers.Selector == "" {
		return nil
	}
	services, err := b.list(ctx, kube.Core("Service", "", ""), u.Part.Balancers.Selector)
	if err != nil {
		return unreadBalancers(u, err)
	}
	var findings diag.Findings
	for _, service := range services {
		if b.isPublic(service) {
			findings = append(findings, schemeNeeded(u, kube.RefOf(service)))
		}
	}
	return findings
}

// fallback returns the controller of a Service that names none.
func (b balancerCheck) fallback() controller {
	if b.AutoMode || b.Blueprint.Cluster.AutoMode {
		return autoMode
	}
	return builtIn
}

// hasController reports whether the AWS Load Balancer Controller takes new Services from the built-in one.
func (b balancerCheck) hasController() bool {
	if u := b.controllerUnit(); u != nil {
		return u.Values.Map["enableServiceMutatorWebhook"] != false
	}
	return b.hasOthersController()
}

// controllerUnit returns the add-on that is the AWS Load Balancer Controller, or nil.
func (b balancerCheck) controllerUnit() *render.Unit {
	for _, u := range b.Result.Units {
		if u.Has(catalog.BalancerController) || slices.ContainsFunc(u.Objects, isAWSController) {
			return u
		}
	}
	return nil
}

// hasOthersController reports whether that controller is known to run without the blueprint's doing.
func (b balancerCheck) hasOthersController() bool {
	for name, addon := range b.Blueprint.Addons {
		if addon.Unmanaged && slices.Contains(b.Catalog.WithRole(catalog.BalancerController), name) {
			return true
		}
	}
	return len(b.running()) > 0
}

func isAWSController(o *chart.Object) bool {
	return o.Is("apps", "Deployment") && kube.LabelsOf(o.Data)[nameLabel] == awsControllerName
}

// isPublic reports whether a live Service has a balancer that faces the internet.
func (b balancerCheck) isPublic(service map[string]any) bool {
	awsDefault := func() string { return defaultScheme(b.running()) }
	return wantsBalancer(service) && controllerOf(service, b.fallback()).public(exposureOf(service), awsDefault)
}

// defaultScheme returns the scheme that controllers give to a Service that states none.
func defaultScheme(deployments []map[string]any) string {
	for _, deployment := range deployments {
		for _, container := range kube.Items(kube.PodTemplate(deployment), "spec", "containers") {
			if slices.Contains(kube.Texts(container, "args"), defaultSchemeFlag+resolve.InternetFacing) {
				return resolve.InternetFacing
			}
		}
	}
	return resolve.Internal
}

func accident(u *render.Unit, o *chart.Object) diag.Finding {
	f := about(u, o, diag.PublicBalancer, " gets a public load balancer from EKS's built-in controller, though nothing asks for a public one")
	return warningIf(true, f.WithFix(`annotate it with %s: "true", or "false" if it is to be public; or add the add-on %s`,
		resolve.InternalAnnotation, awsControllerName))
}

func schemeNeeded(u *render.Unit, service kube.Ref) diag.Finding {
	f := u.Errorf(diag.ChoiceNeeded, "%s has a public load balancer, and the blueprint does not say whether it stays public", service)
	f.Object = service.String()
	return f.WithFix("%s", schemeFix(u))
}

// unreadBalancers refuses to apply a default to balancers that could not be seen.
func unreadBalancers(u *render.Unit, err error) diag.Findings {
	if u.DefaultScheme != resolve.Internal {
		return nil
	}
	return diag.Findings{u.Errorf(diag.ChoiceNeeded, "it is not known whether its load balancer is public: %v", err).WithFix("%s", schemeFix(u))}
}

func schemeFix(u *render.Unit) string {
	return fmt.Sprintf("give %s options: {%s: internet-facing} to keep it public, or {%[2]s: internal} for an internal one with a new address",
		u.Addon, u.Part.Balancers.Option())
}
