package kubelet

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/eks-slipway/slipway/internal/sandbox/cluster/loop"
	"github.com/eks-slipway/slipway/internal/sandbox/seam"
)

const (
	simulatedAnnotation = "sandbox.slipway.dev/simulated"
	// containersAnnotation tells Slipway that no controller in a pod, such as a GitOps engine, will answer.
	containersAnnotation = "slipway.dev/runs-containers"
	// ComputeTypeLabel tells Fargate's and Auto Mode's nodes from EC2 instances of the user's own.
	ComputeTypeLabel = "eks.amazonaws.com/compute-type"
	// GPU is the resource that nodes with GPUs offer.
	GPU corev1.ResourceName = "nvidia.com/gpu"
)

// GitVersion spells a minor version such as "1.36" as EKS's servers and kubelets do.
func GitVersion(minor string) string { return "v" + minor + ".0-eks-sandbox" }

// Register adds a node for a Kubelet to run. One that exists already is left as it is.
func Register(ctx context.Context, client kubernetes.Interface, node *corev1.Node) error {
	_, err := client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	if err = loop.IgnoreExisting(err); err != nil {
		return fmt.Errorf("register node %s: %w", node.Name, err)
	}
	return nil
}

// NewNode returns the Node that a machine registers as.
func NewNode(machine seam.Node) *corev1.Node {
	labels := map[string]string{
		corev1.LabelHostname:   machine.Name,
		corev1.LabelOSStable:   "linux",
		corev1.LabelArchStable: "amd64",
	}
	maps.Copy(labels, machine.Labels)
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewQuantity(int64(machine.CPUs), resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(int64(machine.MemoryMiB)<<20, resource.BinarySI),
		corev1.ResourcePods:             *resource.NewQuantity(int64(cmp.Or(machine.MaxPods, 110)), resource.DecimalSI),
		corev1.ResourceEphemeralStorage: resource.MustParse("80Gi"),
	}
	if machine.GPUs > 0 {
		capacity[GPU] = *resource.NewQuantity(int64(machine.GPUs), resource.DecimalSI)
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: machine.Name, Labels: labels, Annotations: map[string]string{simulatedAnnotation: "true", containersAnnotation: "false"}},
		Spec:       corev1.NodeSpec{ProviderID: machine.ProviderID, Taints: Taints(machine.Taints)},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: allocatable(capacity),
			NodeInfo: corev1.NodeSystemInfo{
				KubeletVersion:          GitVersion(machine.Version),
				OperatingSystem:         labels[corev1.LabelOSStable],
				Architecture:            labels[corev1.LabelArchStable],
				OSImage:                 "Slipway sandbox",
				ContainerRuntimeVersion: "simulated://1.0.0",
			},
		},
	}
}

// Taints converts a machine's taints.
func Taints(taints []seam.Taint) []corev1.Taint {
	var converted []corev1.Taint
	for _, taint := range taints {
		converted = append(converted, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)})
	}
	return converted
}

// allocatable takes off what the EKS AMI reserves for the system, and the eviction threshold.
func allocatable(capacity corev1.ResourceList) corev1.ResourceList {
	cores := capacity.Cpu().Value()
	milliCPUs := 60 + 10*min(max(cores-1, 0), 1) + 5*min(max(cores-2, 0), 2) + 5*max(cores-4, 0)/2
	mebibytes := 255 + 11*capacity.Pods().Value() + 100

	left := capacity.DeepCopy()
	left[corev1.ResourceCPU] = *resource.NewMilliQuantity(max(cores*1000-milliCPUs, 0), resource.DecimalSI)
	left[corev1.ResourceMemory] = *resource.NewQuantity(max(capacity.Memory().Value()-mebibytes<<20, 0), resource.BinarySI)
	return left
}

// RegisterRoomy adds nodes with space for many add-ons, spread over three zones.
func RegisterRoomy(ctx context.Context, client kubernetes.Interface, count int, version string) error {
	for i := range count {
		node := NewNode(seam.Node{
			Name:    fmt.Sprintf("sandbox-%d", i+1),
			Version: version,
			Labels:  map[string]string{corev1.LabelTopologyZone: "sandbox-" + string(rune('a'+i%3))},
			CPUs:    16, MemoryMiB: 64 << 10, MaxPods: 110,
		})
		if err := Register(ctx, client, node); err != nil {
			return err
		}
	}
	return nil
}
