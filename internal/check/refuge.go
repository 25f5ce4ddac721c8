package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/kube"
)

const gpuResource corev1.ResourceName = "nvidia.com/gpu"

// Refuge is compute that a running pod might move to.
type Refuge struct {
	pool pool
	gpus bool
}

// NodeRefuge returns a node that is running.
func NodeRefuge(node map[string]any) Refuge {
	gpus := cmp.Or(kube.Text(node, "status", "allocatable", string(gpuResource)), "0")
	return Refuge{pool: liveNode(node), gpus: gpus != "0"}
}

// NodePoolRefuge returns the nodes that a NodePool can launch.
func NodePoolRefuge(o *chart.Object) Refuge { return Refuge{pool: unborn(nodePool(o)), gpus: true} }

// ComputeRefuge returns the nodes that compute will have after the run. They also have some labels that its shape does not show.
func ComputeRefuge(c cloud.Compute, labels map[string]string) Refuge {
	p := unborn(shapePool(*c.After))
	for key, value := range labels {
		if _, declared := p.labels[key]; !declared && !p.open(key) {
			p.labels[key] = value
		}
	}
	if len(c.Zones) > 0 {
		p.among = map[string][]string{corev1.LabelTopologyZone: c.Zones}
	}
	// A boot script can give a node any label that it names.
	open := p.open
	p.open = func(key string) bool {
		return open(key) || strings.Contains(c.UserData, key+"=") || strings.Contains(c.UserData, `"`+key+`"`)
	}
	return Refuge{pool: p, gpus: c.NVIDIA}
}

// unborn gives a pool a host name that no pod can be asking for, since its nodes do not exist yet.
func unborn(p pool) pool {
	labels := map[string]string{corev1.LabelHostname: "unborn"}
	maps.Copy(labels, p.labels)
	p.labels = labels
	return p
}

// Mover is a running pod that needs another node.
type Mover struct {
	workload workload
	// volumes say where each of its bound volumes can be reached.
	volumes []*corev1.NodeSelector
}

// NewMover returns the mover for a pod or its template, given its PersistentVolumes.
func NewMover(namespace string, template map[string]any, volumes []map[string]any) Mover {
	pod, _ := convert[corev1.PodTemplateSpec](template)
	object := &chart.Object{Ref: kube.Core("Pod", namespace, ""), Data: template}
	m := Mover{workload: workload{object: object, pod: pod, needs: requests(pod)}}
	for _, volume := range volumes {
		selector, _ := convert[corev1.NodeSelector](kube.Map(volume, "spec", "nodeAffinity", "required"))
		for _, term := range selector.NodeSelectorTerms {
			for i, e := range term.MatchExpressions {
				// A driver's own label for the zone has the same values as Kubernetes'.
				if strings.HasPrefix(e.Key, "topology.ebs.csi.") || e.Key == corev1.LabelFailureDomainBetaZone {
					term.MatchExpressions[i].Key = corev1.LabelTopologyZone
				}
			}
		}
		if len(selector.NodeSelectorTerms) > 0 {
			m.volumes = append(m.volumes, &selector)
		}
	}
	return m
}

// Refuses says why a pod cannot go there even if nothing else ran, or returns "".
func (r Refuge) Refuses(m Mover) string {
	if why := r.pool.refuses(m.workload); why != "" {
		return why
	}
	for _, selector := range m.volumes {
		if r.pool.fargate != nil || r.pool.unmet(selector) != "" {
			return "is not where its volume is"
		}
	}
	wantsGPU := slices.ContainsFunc(m.workload.pod.Spec.Containers, func(c corev1.Container) bool {
		gpus := c.Resources.Limits[gpuResource]
		return !gpus.IsZero()
	})
	if wantsGPU && !r.gpus {
		return "has no GPU"
	}
	alone := scheduler{pools: []pool{r.pool}, daemons: make([]amounts, 1)}
	return alone.tooSmall(0, m.workload)
}

// Evicts reports whether a NoExecute taint drives a pod off the nodes.
func (r Refuge) Evicts(m Mover) bool {
	return slices.ContainsFunc(r.pool.taints, func(taint corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectNoExecute && !m.workload.tolerates(taint)
	})
}
