package cli

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/plan"
)

func TestAFleetShowsTargetsAndHazards(t *testing.T) {
	outcomes := []slipway.Outcome{
		{Name: "dev", Wave: "1", Plan: &plan.Plan{}},
		{Name: "prod", Wave: "2", Plan: &plan.Plan{
			Target:  plan.Target{Name: "prod", Owner: "prod", Account: "123456789012"},
			Hazards: []plan.Hazard{{Kind: plan.Outage, Message: "the last nodes go"}},
			Steps:   []plan.Step{{ID: "aws/nodegroup/main", Action: plan.Delete}},
		}},
	}
	for name, want := range map[string]string{
		"text":     `(?s)123456789012.*the last nodes go.*prod +- +changes +hazards: outage; 1 to delete\n$`,
		"markdown": `(?s)prod +- +changes +hazards: outage; 1 to delete\n.*123456789012.*the last nodes go`,
		"json":     `(?s)"hazards": \[\].*"account": "123456789012".*"kind": "outage"`,
	} {
		var out strings.Builder
		r := &fleetRun{app: newApp(nil, &out, io.Discard), cmd: &cobra.Command{Use: "plan"}, output: &format{name: name}}
		if err := r.printOutcomes(outcomes); err != nil || !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("%s: %v:\n%s", name, err, &out)
		}
	}
}
