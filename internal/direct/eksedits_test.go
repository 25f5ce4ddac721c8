package direct

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

func TestHandEditsOfEKSObjects(t *testing.T) {
	decode := func(text string, args ...any) (object map[string]any) {
		if err := yaml.Unmarshal(fmt.Appendf(nil, text, args...), &object); err != nil {
			t.Fatal(err)
		}
		return object
	}
	// The add-on was created in the first minute, and EKS last applied it in the third.
	entry := func(manager, operation string, minute int, fields string) string {
		return fmt.Sprintf(`{manager: %s, operation: %s, time: "2026-01-01T00:0%d:00Z", fieldsV1: %s}`, manager, operation, minute, fields)
	}
	configMap := func(data string, entries ...string) map[string]any {
		return decode(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, managedFields: [%s]}, data: %s}`, strings.Join(entries, ","), data)
	}
	container := func(fields string) string {
		return `{"f:spec": {"f:template": {"f:spec": {"f:containers": {'k:{"name":"a"}': ` + fields + `}}}}}`
	}
	daemonSet := func(fields string, entries ...string) map[string]any {
		return decode(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a, uid: u, managedFields: [%s]}, spec: {template: {spec: {containers: [{name: a, %s}]}}}}`,
			strings.Join(entries, ","), fields)
	}
	revision := func(minute int, fields string) map[string]any {
		return decode(`{metadata: {creationTimestamp: "2026-01-01T00:0%d:00Z", ownerReferences: [{uid: u}]}, data: {spec: {template: {spec: {containers: [{name: a, %s}]}}}}}`, minute, fields)
	}
	eks, corefile := entry("eks", "Apply", 3, `{"f:metadata": {"f:labels": {"f:app": {}}}}`), `{"f:data": {"f:Corefile": {}}}`
	named, image := entry("eks", "Apply", 3, container(`{".": {}, "f:name": {}}`)), entry("kubectl-set", "Update", 5, container(`{"f:image": {}}`))
	for name, c := range map[string]struct {
		live      map[string]any
		revisions []map[string]any
		want      string
	}{
		"a ConfigMap's only key": {live: configMap(`{Corefile: x}`, eks, entry("kubectl-edit", "Update", 5, corefile)), want: "Corefile true <nil>"},
		"a key beside EKS's": {
			live: configMap(`{Corefile: x, mine: z}`, entry("eks", "Apply", 3, corefile), entry("kubectl-edit", "Update", 5, `{"f:data": {"f:mine": {}}}`)),
			want: "mine false <nil>",
		},
		"a key that EKS shares":          {live: configMap(`{Corefile: x}`, entry("eks", "Apply", 3, corefile), entry("kubectl", "Apply", 5, corefile))},
		"a key of Slipway's own":         {live: configMap(`{Corefile: x}`, eks, entry("helm", "Apply", 5, corefile))},
		"the copy that came before":      {live: configMap(`{Corefile: x}`, eks, entry("kubectl-client-side-apply", "Update", 0, corefile))},
		"a key that outlasted an update": {live: configMap(`{Corefile: x}`, eks, entry("kubectl-edit", "Update", 2, corefile)), want: "Corefile false <nil>"},
		"an image":                       {daemonSet(`image: b`, named, image), []map[string]any{revision(3, `image: a`), revision(5, `image: b`)}, "image true a"},
		"an image with no revisions":     {live: daemonSet(`image: b`, named, image), want: "image true <nil>"},
		"an image that was put back":     {live: daemonSet(`image: a`, named, image), revisions: []map[string]any{revision(3, `image: a`), revision(4, `image: b`)}},
		"an image that EKS had upgraded": {daemonSet(`image: a`, named, image), []map[string]any{revision(1, `image: a`), revision(3, `image: b`)}, "image true b"},
		"a field that was removed":       {daemonSet(`image: a`, named), []map[string]any{revision(3, `image: a, args: [x]`), revision(5, `image: a`)}, "args true [x]"},
		"a field that EKS dropped":       {live: daemonSet(`image: a`, named), revisions: []map[string]any{revision(1, `image: a, args: [x]`), revision(3, `image: a`)}},
	} {
		var got []string
		for _, e := range newEKSObject(c.live, c.revisions, time.Date(2026, 1, 1, 0, 1, 0, 0, time.UTC)).edits() {
			got = append(got, fmt.Sprint(e.Field[strings.LastIndex(e.Field, ".")+1:], " ", e.Overwritten, " ", e.To))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
