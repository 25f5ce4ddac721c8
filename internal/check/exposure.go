package check

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// controller is what makes a Service's load balancer.
type controller int

const (
	// builtIn comes with EKS. Its balancers are public by default, and never change their scheme.
	builtIn controller = iota
	// awsController is the AWS Load Balancer Controller, which replaces a balancer to change its scheme.
	awsController
	autoMode
	// otherController has a class whose rules are not known here.
	otherController
)

func wantsBalancer(service map[string]any) bool {
	return kube.RefOf(service).Is("", "Service") && kube.WantsBalancer(service)
}

func exposureOf(service map[string]any) resolve.Exposure {
	return resolve.ExposureOf(kube.Map(service, "metadata", "annotations"))
}

// controllerOf returns the controller that a Service names or is held by, or else fallback.
func controllerOf(service map[string]any, fallback controller) controller {
	class := kube.Text(service, "spec", "loadBalancerClass")
	kind := kube.Text(service, "metadata", "annotations", "service.beta.kubernetes.io/aws-load-balancer-type")
	finalizers := kube.Texts(service, "metadata", "finalizers")
	switch {
	case class == "eks.amazonaws.com/nlb", slices.Contains(finalizers, "service.eks.amazonaws.com/resources"):
		return autoMode
	case class == "service.k8s.aws/nlb", slices.Contains(finalizers, "service.k8s.aws/resources"):
		return awsController
	case class != "":
		return otherController
	case kind == "external", kind == "nlb-ip":
		return awsController
	case slices.Contains(finalizers, "service.kubernetes.io/load-balancer-cleanup"):
		return builtIn
	}
	return fallback
}

// OfAWSController reports whether the AWS Load Balancer Controller makes a Service's load balancer.
func OfAWSController(service map[string]any) bool {
	return controllerOf(service, builtIn) == awsController
}

// OfAutoMode reports whether Auto Mode makes a Service's load balancer.
func OfAutoMode(service map[string]any) bool { return controllerOf(service, builtIn) == autoMode }

// scheme returns the scheme that a controller reads from annotations, or "" if they leave it to its default.
func (c controller) scheme(e resolve.Exposure) string {
	switch {
	case c == otherController:
		return ""
	case c == builtIn && e.Internal == "":
		return ""
	case c == builtIn:
		return schemeOf(e.Internal != "false")
	case c == awsController && e.Scheme == "" && e.Internal != "":
		internal, err := strconv.ParseBool(e.Internal)
		return schemeOf(internal || err != nil)
	}
	return e.Scheme
}

func schemeOf(internal bool) string {
	if internal {
		return resolve.Internal
	}
	return resolve.InternetFacing
}

// public reports whether a controller's balancer faces the internet. awsDefault is asked for
// the AWS Load Balancer Controller's default scheme, only if that decides.
func (c controller) public(e resolve.Exposure, awsDefault func() string) bool {
	scheme := c.scheme(e)
	switch {
	case c == builtIn:
		scheme = cmp.Or(scheme, resolve.InternetFacing)
	case c == awsController && scheme == "":
		scheme = awsDefault()
	}
	return scheme == resolve.InternetFacing
}

// publicByAccident reports whether the built-in controller would make a public balancer that nothing asks for.
func publicByAccident(e resolve.Exposure) bool {
	return e.Internal == "" && e.Scheme != resolve.InternetFacing
}
