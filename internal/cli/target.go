package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cli/confine"
	"github.com/eks-slipway/slipway/internal/sandbox/control"
)

// open loads a blueprint, and returns it with the options that aim the library where the flags say.
// Every command that calls the library takes its options from here, which is what makes --sandbox safe.
func (a *app) open(ctx context.Context, file string) (*blueprint.Blueprint, slipway.Options, error) {
	b, err := blueprint.Load(ctx, file)
	if err != nil {
		return nil, slipway.Options{}, err
	}
	o, err := a.options(ctx, b)
	return b, o, err
}

// withOtherFindings adds to the findings that kept a blueprint from loading those that an offline check of its readable part has.
func (a *app) withOtherFindings(ctx context.Context, file string, refusal error) error {
	findings, refused := errors.AsType[diag.Findings](refusal)
	// A pipe can be read only once.
	if info, err := os.Stat(file); !refused || err != nil || !info.Mode().IsRegular() {
		return refusal
	}
	b, err := blueprint.LoadLenient(ctx, file)
	if err != nil {
		return refusal
	}
	o, err := a.localOptions()
	if err != nil {
		return refusal
	}
	o.Offline = true
	result, err := slipway.Check(ctx, b, o)
	others, _ := errors.AsType[diag.Findings](err)
	if err == nil {
		others = result.Findings
	}
	return slices.Concat(findings, others).Sorted()
}

// options is open for a blueprint that is loaded already, or with nil for none.
func (a *app) options(ctx context.Context, b *blueprint.Blueprint) (slipway.Options, error) {
	o, err := a.localOptions()
	if err != nil || !a.sandbox {
		return o, err
	}
	sandbox, err := a.lastingSandbox(ctx, 0)
	if err != nil {
		return o, err
	}
	return o, a.aim(ctx, sandbox, b, &o)
}

// optionsFor is options for an EKS cluster that is known only by its name.
func (a *app) optionsFor(ctx context.Context, cluster, region string) (slipway.Options, error) {
	o, err := a.options(ctx, nil)
	if err != nil || !a.sandbox {
		return o, err
	}
	sandbox, err := a.lastingSandbox(ctx, 0)
	if err != nil {
		return o, err
	}
	return o, confine.SignIn(ctx, sandbox, o.AWS, control.SignIn{Region: region, Cluster: cluster})
}

func (a *app) localOptions() (slipway.Options, error) {
	o := slipway.Options{Charts: a.chartFolders(), OnEvent: a.log.Event}
	for _, folder := range o.Charts {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return o, fmt.Errorf("%s is not a folder of charts\n  fix: correct --charts or SLIPWAY_CHARTS", folder)
		}
	}
	var err error
	o.CacheDir, err = homeFolder("cache", "XDG_CACHE_HOME", ".cache")
	return o, err
}

// aim confines the options to a sandbox, and puts there what the blueprint only refers to.
func (a *app) aim(ctx context.Context, sandbox *control.Sandbox, b *blueprint.Blueprint, o *slipway.Options) error {
	guard := confine.New(sandbox)
	// The library reports what is wrong with a blueprint, together with its other findings.
	known, err := outline(ctx, b)
	valid := err == nil
	o.AWS, o.Dial = guard.AWS(known.Cluster.Region), guard.Dial
	o.Kubeconfig = func(ctx context.Context, name string) ([]byte, error) {
		return sandbox.Context(ctx, name, known.Cluster.Version)
	}
	if asked := known.Cluster.Version; valid && asked != "" {
		runs, err := sandbox.StandIn(ctx, asked)
		if err != nil {
			return err
		}
		if runs != asked {
			a.log.Say("sandbox: Kubernetes %s stands in for %s; SLIPWAY_KUBE_BIN can name the real programs", runs, asked)
		}
	}
	if !valid || known.Cluster.Region == "" || known.Cluster.KubeContext != "" {
		return nil
	}
	seed, err := confine.Seed(known)
	if err != nil {
		return err
	}
	if err := a.seed(ctx, sandbox, seed); err != nil {
		return err
	}
	return confine.SignIn(ctx, sandbox, o.AWS, control.SignIn{Region: known.Cluster.Region, Cluster: known.Name, Admins: known.Cluster.Admins})
}

func (a *app) seed(ctx context.Context, sandbox *control.Sandbox, seed control.Seed) error {
	a.log.Busy("preparing the sandbox")
	added, err := sandbox.Seed(ctx, seed)
	a.log.Settle()
	for _, line := range added {
		a.log.Say("sandbox: added %s", line)
	}
	return err
}

// outline expands a blueprint without asking AWS or reading a secret. What it returns is never nil,
// and is good for the names that the blueprint states itself.
func outline(ctx context.Context, b *blueprint.Blueprint) (*blueprint.Blueprint, error) {
	if b == nil {
		return &blueprint.Blueprint{}, nil
	}
	expanded, findings := b.Expand(ctx, blueprint.Facts{
		Account: "123456789012", Version: "1.36", VPCID: "vpc-00000000000000000", Server: "https://cluster.invalid",
	})
	return expanded, findings.Err()
}

// nameOf returns the name that a blueprint's references give.
func nameOf(ctx context.Context, b *blueprint.Blueprint) string {
	known, _ := outline(ctx, b) // The library reports the findings.
	return known.Name
}
