package kube

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhichPodsAreStuck(t *testing.T) {
	const rolling = "{type: RollingUpdate, rollingUpdate: {partition: 0}}"
	// Each pod is its revision, with "!" if it is not ready.
	for _, tt := range []struct{ name, strategy, pods, want string }{
		{"an abandoned revision", rolling, "old old bad!", "db-2"},
		{"the others need it", rolling, "new! bad! bad!", "db-1 db-2"},
		{"an abandoned pod that works", rolling, "old old bad", ""},
		{"the wanted revision", rolling, "old old new!", ""},
		{"one old pod at a time", rolling, "old! old! old", "db-0"},
		{"the new revision is no better", rolling, "old! old new!", ""},
		{"it would come back as it is", "{type: RollingUpdate}", "old! old old", ""},
		{"the last comes back updated", "{type: RollingUpdate}", "old! old old!", "db-2"},
		{"below the partition", "{type: RollingUpdate, rollingUpdate: {partition: 2}}", "old! bad! bad!", "db-2"},
		{"on delete", "{type: OnDelete}", "old! bad! bad!", ""},
		{"beyond the replicas", rolling, "new new new bad!", ""},
	} {
		set := parsed(t, fmt.Sprintf(`{metadata: {name: db, uid: set}, spec: {replicas: 3, updateStrategy: %s},
  status: {currentRevision: old, updateRevision: new, currentReplicas: %d}}`, tt.strategy, strings.Count(tt.pods, "old")))
		pods := []map[string]any{parsed(t, "{metadata: {name: db-0, ownerReferences: [{uid: another}]}}")}
		for i, pod := range strings.Fields(tt.pods) {
			revision, unready := strings.CutSuffix(pod, "!")
			pods = append(pods, parsed(t, fmt.Sprintf(`{metadata: {name: db-%d, ownerReferences: [{uid: set}], labels: {controller-revision-hash: %s}},
  status: {conditions: [{type: Ready, status: %q}]}}`, i, revision, map[bool]string{false: "True", true: "False"}[unready])))
		}
		var got []string
		for _, ref := range RefsOf(stuckPods(set, pods)) {
			got = append(got, ref.Name)
		}
		if strings.Join(got, " ") != tt.want {
			t.Errorf("%s: got %v, want %q", tt.name, got, tt.want)
		}
	}
}
