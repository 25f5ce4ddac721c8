package kube

import (
	"slices"
	"testing"
)

func TestWhoManagesAnObject(t *testing.T) {
	for _, tt := range []struct {
		name, live string
		want       []string
	}{
		{"a missing object has no managers", ``, nil},
		{"an apply and an update both count", managed(`{manager: a, operation: Apply}`, `{manager: b, operation: Update}`), []string{"a", "b"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := Managers(parsed(t, tt.live)); !slices.Equal(got, tt.want) {
				t.Errorf("got %v, want %v", got, tt.want)
			}
		})
	}
}

func TestWhetherAManagerHasApplied(t *testing.T) {
	for _, tt := range []struct {
		name, live string
		want       bool
	}{
		{"an apply counts", managed(`{manager: helm, operation: Apply}`), true},
		{"an update does not", managed(`{manager: helm, operation: Update}`), false},
		{"one manager may have an entry of each", managed(`{manager: helm, operation: Update}`, `{manager: helm, operation: Apply}`), true},
		{"another's apply does not count", managed(`{manager: helm-controller, operation: Apply}`), false},
		{"nobody has applied a missing object", ``, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := AppliedBy(parsed(t, tt.live), "helm"); got != tt.want {
				t.Errorf("got %v, want %v", got, tt.want)
			}
		})
	}
}

func TestWhichLabelsAManagerHolds(t *testing.T) {
	holding := func(manager, fields string) string {
		return `{manager: "` + manager + `", fieldsV1: {"f:metadata": {` + fields + `}}}`
	}
	for _, tt := range []struct {
		name, live string
		want       []string
	}{
		{"keys come without their prefix", managed(holding("me", `"f:labels": {"f:a": {}, "f:b.test/c": {}}`)), []string{"a", "b.test/c"}},
		{"the dot stands for the map itself", managed(holding("me", `"f:labels": {".": {}, "f:a": {}}`)), []string{"a"}},
		{"all its entries count", managed(holding("me", `"f:labels": {"f:a": {}}`), holding("me", `"f:labels": {"f:b": {}}`)), []string{"a", "b"}},
		{"another's labels do not", managed(holding("me:too", `"f:labels": {"f:a": {}}`)), nil},
		{"annotations do not", managed(holding("me", `"f:annotations": {"f:a": {}}`)), nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := LabelsSetBy(parsed(t, tt.live), "me")
			slices.Sort(got)
			if !slices.Equal(got, tt.want) {
				t.Errorf("got %v, want %v", got, tt.want)
			}
		})
	}
}

func TestAStubHasIdentityAndNoFields(t *testing.T) {
	live := parsed(t, `{metadata: {uid: u, resourceVersion: "1", labels: {a: b}}, data: {k: YQ==}}`)
	checkObject(t, Stub(Core("Secret", "a", "s"), live), secretKind+`metadata: {namespace: a, name: s, uid: u}`)
	checkObject(t, Stub(CRD("c"), live), crdKind+`metadata: {name: c, uid: u}`)
}
