package catalog

import (
	"slices"
	"strings"
)

// Duty is something that an add-on does for running workloads. It is a kind, or KIND/NAME.
type Duty string

// The kinds of duty, with what their names are.
const (
	Network       Duty = "network"       // the plugin
	Proxy         Duty = "proxy"         // none: it routes the addresses of Services
	DNS           Duty = "dns"           // none
	Credentials   Duty = "credentials"   // none: it serves Pod Identity
	Volumes       Duty = "volumes"       // the CSI driver
	LoadBalancers Duty = "balancers"     // none: it is the AWS Load Balancer Controller
	IngressClass  Duty = "ingress-class" // the class
	GatewayClass  Duty = "gateway-class" // the class
	Nodes         Duty = "nodes"         // none: it is Karpenter
)

// Named returns the duty of this kind that has a name.
func (d Duty) Named(name string) Duty { return d + "/" + Duty(name) }

// Kind returns the duty without its name.
func (d Duty) Kind() Duty {
	kind, _, _ := strings.Cut(string(d), "/")
	return Duty(kind)
}

// Name returns the duty's name, or "".
func (d Duty) Name() string {
	_, name, _ := strings.Cut(string(d), "/")
	return name
}

// DutiesOf returns the duties of one of the entry's parts, with those that follow from the entry's roles.
func (e *Entry) DutiesOf(p Part) []Duty {
	duties := slices.Clone(p.Duties)
	if p.Chart == nil && p.EKS == nil {
		return duties
	}
	for _, role := range e.Roles {
		switch role {
		case IdentityAgent:
			duties = append(duties, Credentials)
		case BalancerController:
			duties = append(duties, LoadBalancers)
		case Karpenter:
			duties = append(duties, Nodes)
		}
	}
	return duties
}

func (v *validator) duties(path []string, duties []Duty) {
	for _, duty := range duties {
		oneOf(v, path, "duty", duty.Kind(), Network, Proxy, DNS, Credentials, Volumes, LoadBalancers, IngressClass, GatewayClass, Nodes)
		named := slices.Contains([]Duty{Network, Volumes, IngressClass, GatewayClass}, duty.Kind())
		if named && duty.Name() == "" {
			v.fail(path, "write "+string(duty.Kind().Named("NAME")), "the duty %q has no name", duty)
		}
	}
}
