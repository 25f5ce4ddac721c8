package check

import (
	"cmp"
	"context"
	"regexp"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/render"
)

var certificateARN = regexp.MustCompile(`arn:aws[a-z-]*:acm:([a-z0-9-]+):\d{12}:certificate/[\w-]+`)

// certificates finds ACM certificates that a load balancer cannot use, since they are in another region.
func (r *run) certificates(ctx context.Context, u *render.Unit) diag.Findings {
	cluster := r.Blueprint.Cluster
	var findings diag.Findings
	for _, o := range u.All() {
		for _, match := range certificateARN.FindAllStringSubmatch(certificatesOf(o), -1) {
			arn, region := match[0], match[1]
			if region == cmp.Or(cluster.Region, region) {
				continue
			}
			f := about(u, o, diag.ForeignCertificate, " names the certificate %s, which is in %s, and a load balancer in %s cannot use it", arn, region, cluster.Region).
				WithFix("request or import the certificate in %s, and give that one's ARN", cluster.Region)
			// The region of a kubeContext only feeds values.
			findings = append(findings, warningIf(cluster.KubeContext != "" || !r.surelyForAWS(ctx, o), f))
		}
	}
	return findings
}

// certificatesOf returns the text in which an object names the certificates of a load balancer.
func certificatesOf(o *chart.Object) string {
	switch {
	case o.Is("networking.k8s.io", "Ingress"):
		return o.Annotation("alb.ingress.kubernetes.io/certificate-arn")
	case wantsBalancer(o.Data):
		return o.Annotation("service.beta.kubernetes.io/aws-load-balancer-ssl-cert")
	case o.Is("elbv2.k8s.aws", "IngressClassParams"), o.Is("eks.amazonaws.com", "IngressClassParams"), o.Is("gateway.k8s.aws", "LoadBalancerConfiguration"):
		return string(o.JSON)
	}
	return ""
}

// surelyForAWS is false for an object that another controller may serve, which would ignore its certificates.
func (r *run) surelyForAWS(ctx context.Context, o *chart.Object) bool {
	if wantsBalancer(o.Data) {
		return controllerOf(o.Data, builtIn) != otherController
	}
	class := ingressClassOf(o)
	if class == "" {
		return false
	}
	controller := r.controllerOfClass(ctx, class)
	return controller == albController || controller == autoModeController || controller == "" && class == albClass
}
