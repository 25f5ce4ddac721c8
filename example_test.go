package slipway_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/plan"
)

// greeter is a cluster with an operator whose chart is in this repository.
func greeter(name string) *blueprint.Builder {
	return blueprint.New(name).
		Cluster(blueprint.Cluster{Region: "eu-west-1", Version: "1.36"}).
		NodeGroup("main", blueprint.NodeGroup{Min: new(1), Max: new(4)}).
		Addon("greeter-operator", blueprint.Addon{Chart: "./examples/quickstart/charts/greeter-operator"})
}

func ExampleCheck() {
	ctx := context.Background()
	b, err := greeter("staging").
		Addon("hello", blueprint.Addon{Chart: "./examples/quickstart/charts/hello"}).
		Without("greeter-operator").
		Build(ctx)
	if err != nil {
		log.Fatal(err)
	}
	report, err := slipway.Check(ctx, b, slipway.Options{Offline: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range report.Findings {
		fmt.Println(f.Severity, f.Code, f.Addon, f.ChartFile)
	}
	// Output: error missing-crd hello hello/templates/greeting.yaml
}

func ExampleRender() {
	ctx := context.Background()
	b, err := greeter("staging").Build(ctx)
	if err != nil {
		log.Fatal(err)
	}
	rendering, err := slipway.Render(ctx, b, slipway.Options{Offline: true, Only: []string{"greeter-operator"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, object := range rendering.Objects {
		if object.File != "" {
			fmt.Println(object.File)
		}
	}
	// Output:
	// greeter-operator/crds/greetings.yaml
	// greeter-operator/templates/webhook.yaml
	// greeter-operator/templates/deployment.yaml
	// greeter-operator/templates/webhook.yaml
}

func ExamplePlan() {
	ctx := context.Background()
	b, err := greeter("staging").Build(ctx)
	if err != nil {
		log.Fatal(err)
	}
	// Offline, a plan has only the steps inside the cluster.
	p, err := slipway.Plan(ctx, b, slipway.Options{Offline: true, Only: []string{"greeter-operator"}})
	if err != nil {
		log.Fatal(err)
	}
	last := p.Steps[len(p.Steps)-1]
	fmt.Println(last.Action, last.ID)
	// Output: create addon/greeter-operator
}

func ExampleUp() {
	ctx := context.Background()
	b, err := blueprint.Load(ctx, "slipway.yaml")
	if err != nil {
		log.Fatal(err)
	}
	_, err = slipway.Up(ctx, b, slipway.Options{
		Confirm: func(_ context.Context, p *plan.Plan) error {
			for _, step := range p.Steps {
				// An update deletes the objects that its chart no longer has.
				prunes := slices.ContainsFunc(step.Changes, func(c plan.Change) bool { return c.Field == "" && c.To == "" })
				if step.Action == plan.Delete || prunes {
					return errors.New("this pipeline never deletes: " + step.ID)
				}
			}
			return nil
		},
		OnEvent: func(e plan.Event) { log.Println(e.State, e.Step, e.Message) },
	})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleDown() {
	ctx := context.Background()
	b, err := blueprint.Load(ctx, "slipway.yaml")
	if err != nil {
		log.Fatal(err)
	}
	// Volumes and snapshots stay, since DeleteData is not set.
	if _, err := slipway.Down(ctx, b, slipway.Options{}); err != nil {
		log.Fatal(err)
	}
}

func ExampleImportTerraform() {
	imported, err := slipway.ImportTerraform(context.Background(), slipway.TerraformSource{Dir: "examples/terraform"})
	if err != nil {
		log.Fatal(err)
	}
	for _, input := range imported.Inputs {
		if input.Outcome != "converted" {
			fmt.Printf("line %d: %s: %s\n", input.Line, input.Name, input.Why)
		}
	}
	// Output:
	// line 13: module.addons.oidc_provider_arn: Slipway asks EKS for it
}

func ExampleCheckFleet() {
	ctx := context.Background()
	b, err := greeter("shop").Build(ctx)
	if err != nil {
		log.Fatal(err)
	}
	tooSmall, err := greeter("edge").NodeGroup("main", blueprint.NodeGroup{Min: new(5)}).Build(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fleet := &blueprint.Fleet{Waves: []blueprint.Wave{
		{Name: "first", Clusters: []blueprint.FleetCluster{{Blueprint: b}}},
		{Name: "second", Clusters: []blueprint.FleetCluster{{Blueprint: tooSmall, Role: "arn:aws:iam::111122223333:role/Deploy"}}},
	}}
	outcomes, err := slipway.CheckFleet(ctx, fleet, slipway.FleetOptions{
		Options: func(context.Context, string, blueprint.FleetCluster) (slipway.Options, error) {
			return slipway.Options{Offline: true}, nil
		},
	})
	for _, o := range outcomes {
		fmt.Println(o.Wave, o.Name, "passes:", o.Err == nil)
	}
	fmt.Println("all pass:", err == nil)
	// Output:
	// first shop passes: true
	// second edge passes: false
	// all pass: false
}
