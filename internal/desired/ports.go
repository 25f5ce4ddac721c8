package desired

import (
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

// webhookPorts returns the pod ports behind a release's webhooks and aggregated APIs.
func webhookPorts(objects []*chart.Object) []int {
	var ports []int
	for _, o := range objects {
		services := []map[string]any{}
		if o.IsAPIService() {
			services = append(services, kube.Map(o.Data, "spec", "service"))
		}
		for _, hook := range kube.Items(o.Data, "webhooks") {
			services = append(services, kube.Map(hook, "clientConfig", "service"))
		}
		for _, service := range services {
			ports = append(ports, targetPorts(objects, service)...)
		}
	}
	return ports
}

func targetPorts(objects []*chart.Object, reference map[string]any) []int {
	const https = 443
	var ports []int
	for _, service := range objects {
		if !service.Is("", "Service") || service.Name != kube.Text(reference, "name") {
			continue
		}
		for _, port := range kube.Items(service.Data, "spec", "ports") {
			number, wanted := kube.Number(port, "port"), kube.Number(reference, "port")
			name := kube.Text(port, "targetPort")
			switch {
			case number != wanted && (wanted != 0 || number != https):
			case name != "":
				ports = append(ports, namedPorts(objects, name)...)
			case kube.Number(port, "targetPort") != 0:
				ports = append(ports, kube.Number(port, "targetPort"))
			default:
				ports = append(ports, number)
			}
		}
	}
	return ports
}

func namedPorts(objects []*chart.Object, name string) []int {
	var ports []int
	for _, o := range objects {
		for _, container := range kube.Items(kube.PodTemplate(o.Data), "spec", "containers") {
			for _, port := range kube.Items(container, "ports") {
				if kube.Text(port, "name") == name {
					ports = append(ports, kube.Number(port, "containerPort"))
				}
			}
		}
	}
	return ports
}
