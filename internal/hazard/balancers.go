package hazard

import (
	"cmp"
	"strings"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/check"
	"github.com/eks-slipway/slipway/internal/kube"
)

const (
	networkingGroup = "networking.k8s.io"
	gatewayGroup    = "gateway.networking.k8s.io"
	bindingGroup    = "elbv2.k8s.aws"

	albController = "ingress.k8s.aws/alb"
)

func balancerKinds() []kube.Ref {
	return []kube.Ref{
		kube.Core("Service", "", ""),
		{APIVersion: networkingGroup + "/v1", Kind: "Ingress"}, {APIVersion: networkingGroup + "/v1", Kind: "IngressClass"},
		{APIVersion: gatewayGroup + "/v1", Kind: "Gateway"}, {APIVersion: gatewayGroup + "/v1", Kind: "GatewayClass"},
		{APIVersion: bindingGroup + "/v1beta1", Kind: "TargetGroupBinding"},
	}
}

// balancerUsers names the objects that stay, and get their traffic through a controller or a class.
func (d *decider) balancerUsers(duty catalog.Duty) []string {
	var users []string
	add := func(group, kind string, uses func(*chart.Object) bool) {
		for _, o := range d.afterOf(group, kind) {
			if uses(o) {
				users = append(users, o.String())
			}
		}
	}
	switch {
	case duty.Kind() == catalog.IngressClass:
		add(networkingGroup, "Ingress", func(o *chart.Object) bool { return d.classOf(o) == duty.Name() })
	case duty.Kind() == catalog.GatewayClass:
		add(gatewayGroup, "Gateway", func(o *chart.Object) bool { return kube.Text(o.Data, "spec", "gatewayClassName") == duty.Name() })
	case duty == autoModeBalancers:
		add(networkingGroup, "Ingress", func(o *chart.Object) bool { return d.controllerOf(o) == "eks.amazonaws.com/alb" })
		add("", "Service", d.balancedBy(check.OfAutoMode))
	default:
		add(networkingGroup, "Ingress", func(o *chart.Object) bool { return d.controllerOf(o) == albController })
		add("", "Service", d.balancedBy(check.OfAWSController))
		add(gatewayGroup, "Gateway", func(o *chart.Object) bool {
			class := d.class(gatewayGroup, "GatewayClass", kube.Text(o.Data, "spec", "gatewayClassName"))
			return strings.HasPrefix(kube.Text(class, "spec", "controllerName"), "gateway.k8s.aws/")
		})
		add(bindingGroup, "TargetGroupBinding", func(o *chart.Object) bool { return !madeByController(o) })
	}
	return sorted(users)
}

// class returns an IngressClass or a GatewayClass as the blueprint has it, or else as the cluster does.
func (d *decider) class(group, kind, name string) map[string]any {
	id := kube.Ref{APIVersion: group + "/v1", Kind: kind, Name: name}.ID()
	if o := d.rendered[id]; o != nil {
		return o.Data
	}
	return d.live[id]
}

// classOf returns the name of an Ingress's class, or "".
func (d *decider) classOf(ingress *chart.Object) string {
	named := cmp.Or(kube.Text(ingress.Data, "spec", "ingressClassName"), kube.Text(ingress.Data, "metadata", "annotations", "kubernetes.io/ingress.class"))
	// The API server gives an Ingress the default class when it is made.
	named = cmp.Or(named, kube.Text(d.live[ingress.ID()], "spec", "ingressClassName"))
	for _, class := range d.liveOf(networkingGroup, "IngressClass") {
		if kube.Text(class, "metadata", "annotations", "ingressclass.kubernetes.io/is-default-class") == "true" {
			named = cmp.Or(named, kube.RefOf(class).Name)
		}
	}
	return named
}

// controllerOf returns the controller of an Ingress. AWS's takes the class alb even where no object defines that.
func (d *decider) controllerOf(ingress *chart.Object) string {
	name := d.classOf(ingress)
	class := d.class(networkingGroup, "IngressClass", name)
	if class == nil && name == "alb" {
		return albController
	}
	return kube.Text(class, "spec", "controller")
}

// balancedBy also asks of the live Service, since a webhook gave that its class.
func (d *decider) balancedBy(owns func(service map[string]any) bool) func(*chart.Object) bool {
	return func(o *chart.Object) bool {
		return kube.WantsBalancer(o.Data) && (owns(o.Data) || owns(d.live[o.ID()]))
	}
}

// madeByController reports whether a binding only serves an Ingress, a Service or a Gateway, which is judged by itself.
func madeByController(binding *chart.Object) bool {
	for key := range kube.LabelsOf(binding.Data) {
		if strings.Contains(key, ".k8s.aws") && strings.Contains(key, "/stack") {
			return true
		}
	}
	return false
}
