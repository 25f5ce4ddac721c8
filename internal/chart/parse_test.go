package chart

import (
	"reflect"
	"testing"

	"github.com/eks-slipway/slipway/internal/kube"
)

func TestPatchHintsLeaveACRDsSchema(t *testing.T) {
	const said = `as in {"a":1,"x-kubernetes-patch-strategy":"merge"}`
	objects, err := Parser{}.Parse("crd.yaml", `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: fleets.example.com}
spec:
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          x-kubernetes-patch-merge-key: name
          x-kubernetes-patch-strategy: merge,retainKeys
          x-kubernetes-list-type: atomic
          description: '`+said+`'
          type: array
`)
	if err != nil {
		t.Fatal(err)
	}
	got := kube.Map(kube.Items(objects[0].Copy(), "spec", "versions")[0], "schema", "openAPIV3Schema")
	if want := map[string]any{"description": said, "type": "array", "x-kubernetes-list-type": "atomic"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
