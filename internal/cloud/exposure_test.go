package cloud_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/plan"
)

// exposed lists the fields that the plan's hazards are about.
func (w *world) exposed() string {
	w.Helper()
	var fields []string
	for _, step := range w.steps() {
		for _, h := range step.Hazards {
			if h.Kind != plan.Exposure || step.Action == plan.None || !strings.Contains(h.Message, h.Objects[0]) {
				w.Errorf("%s has the hazard %+v", step.ID, h)
			}
			fields = append(fields, strings.TrimPrefix(h.Objects[0], "cluster."))
		}
	}
	slices.Sort(fields)
	return strings.Join(slices.Compact(fields), " ")
}

func TestAnAbsentFieldLoosensNothingUnasked(t *testing.T) {
	t.Parallel()
	const (
		ranges     = "publicAccessCidrs: [203.0.113.0/24]"
		protection = "deletionProtection: true"
		logging    = "logs: {retentionDays: 365, types: [api, scheduler]}"
		boundary   = "iam: {permissionsBoundary: Boundary}"
	)
	w := newWorld(t, header("guarded", plain), cloud.Spec{})
	w.set(ranges, protection, logging, boundary)
	w.up()
	guarded := w.text
	for _, tt := range []struct{ old, now, want string }{
		{ranges, "", "publicAccessCidrs"},
		{ranges, "publicAccessCidrs:", "publicAccessCidrs"},
		{ranges, "publicAccessCidrs: []", "publicAccessCidrs"},
		{ranges, "endpoint: both", "publicAccessCidrs"},
		{ranges, "publicAccessCidrs: [0.0.0.0/0]", ""},
		{ranges, "endpoint: private", ""},
		{protection, "", "deletionProtection"},
		{protection, "deletionProtection: null", "deletionProtection"},
		{protection, "deletionProtection: false", ""},
		{protection, "deletionProtection: no", ""},
		{logging, "", "logs.retentionDays logs.types"},
		{logging, "logs: {retentionDays: 0, types: [api]}", "logs.retentionDays"},
		{logging, "logs: {retentionDays: 7, types: []}", ""},
		{boundary, "", "iam.permissionsBoundary"},
		{boundary, "iam: {permissionsBoundary: ''}", "iam.permissionsBoundary"},
		{boundary, "iam: {permissionsBoundary: none}", ""},
		{boundary, "iam: {permissionsBoundary: Other}", ""},
	} {
		w.load(strings.Replace(guarded, tt.old, tt.now, 1))
		if got := w.exposed(); got != tt.want {
			t.Errorf("%q in place of %q exposes %q, and not %q", tt.now, tt.old, got, tt.want)
		}
	}

	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "base.yaml"), []byte(guarded), 0o600))
	for child, want := range map[string]string{
		"cluster: {deletionProtection: }":                                      "",
		"cluster: {deletionProtection: null}":                                  "deletionProtection",
		"cluster: {deletionProtection: false}":                                 "",
		"vars: {p: false}\ncluster: {deletionProtection: '${{ vars.p }}'}":     "",
		"vars: {l: []}\ncluster: {publicAccessCidrs: '${{ vars.l }}', iam: ~}": "iam.permissionsBoundary publicAccessCidrs",
	} {
		b := get(blueprint.Parse(t.Context(), filepath.Join(dir, "child.yaml"), []byte("extends: [base.yaml]\n"+child)))(t)
		expanded, findings := b.Expand(t.Context(), blueprint.Facts{Account: accountID})
		must(t, findings.Err())
		w.b = expanded
		if got := w.exposed(); got != want {
			t.Errorf("%q exposes %q, and not %q", child, got, want)
		}
	}

	// A program's false is a zero value.
	w.load(guarded)
	w.b.Cluster.DeletionProtection = false
	if got := w.exposed(); got != "deletionProtection" {
		t.Errorf("a program's false exposes %q", got)
	}

	w.load(guarded)
	w.set("endpoint: private", "deletionProtection: false", "logs: {retentionDays: 7, types: [api]}", "iam: {permissionsBoundary: none}")
	w.upChanges("permissionsBoundary")
	for fields, want := range map[string]string{"": "endpoint", ranges: "endpoint", "endpoint: both": ""} {
		w.set(fields)
		if got := w.exposed(); got != want {
			t.Errorf("%q on a private cluster exposes %q, and not %q", fields, got, want)
		}
	}
}

func TestALogGroupThatNeverExpires(t *testing.T) {
	t.Parallel()
	w := newWorld(t, header("forever", plain), cloud.Spec{})
	create := &logs.CreateLogGroupInput{LogGroupName: new("/aws/eks/forever/cluster")}
	client := logs.NewFromConfig(w.outsider())
	get(client.CreateLogGroup(t.Context(), create))(t)
	w.spec.Adopt = true
	if got := w.exposed(); got != "logs.retentionDays" {
		t.Errorf("adopting it exposes %q", got)
	}

	// This is how a killed first run leaves ours.
	get(client.DeleteLogGroup(t.Context(), &logs.DeleteLogGroupInput{LogGroupName: create.LogGroupName}))(t)
	create.Tags = map[string]string{"slipway.dev/owner": "forever", "slipway.dev/cluster": "forever", "slipway.dev/resource": "log-group"}
	get(client.CreateLogGroup(t.Context(), create))(t)
	if got, step := w.exposed(), stepOf(t, w.steps(), "aws/log-group"); got != "" || step.Action != plan.Update || len(step.Effects) > 0 {
		t.Errorf("finishing it exposes %q, with %+v", got, step)
	}
}
