package kube

import (
	"reflect"
	"testing"
)

func TestAsStoredLeavesItsArgument(t *testing.T) {
	secret := func() map[string]any {
		return map[string]any{"apiVersion": "v1", "kind": "Secret", "data": map[string]any{"a": "YQ==", "b": "YQ=="}, "stringData": map[string]any{"b": "b"}}
	}
	given := secret()
	want := map[string]any{"apiVersion": "v1", "kind": "Secret", "data": map[string]any{"a": "YQ==", "b": "Yg=="}}
	if got := AsStored(given); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(given, secret()) {
		t.Errorf("got %v, and the argument is %v", got, given)
	}
}
