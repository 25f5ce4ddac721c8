package kube

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestSubresourcesAreVersionsAndNoKinds(t *testing.T) {
	kinds := Kinds{}.With(kindsIn(&metav1.APIResourceList{GroupVersion: "v1", APIResources: []metav1.APIResource{
		{Name: "pods/eviction", Kind: "Eviction"}, {Name: "pods", Kind: "Pod"}, {Name: "pods/status", Kind: "Pod"},
	}})...).With(kindsIn(&metav1.APIResourceList{GroupVersion: "custom.metrics.k8s.io/v1", APIResources: []metav1.APIResource{
		{Name: "pods/requests", Kind: "MetricValueList"},
	}})...)
	want := []string{"custom.metrics.k8s.io/v1", "custom.metrics.k8s.io/v1/MetricValueList", "v1", "v1/Eviction", "v1/Pod"}
	if got := kinds.Versions(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, served := kinds.Any(Core("Eviction", "", "").GVK()); served {
		t.Error("an Eviction counts as a kind that can be stored")
	}
}
