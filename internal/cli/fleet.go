package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/report"
	"github.com/eks-slipway/slipway/internal/sandbox/control"
	"github.com/eks-slipway/slipway/internal/yamldoc"
	"github.com/eks-slipway/slipway/plan"
)

// fleetCall is one of the library's calls on a fleet.
type fleetCall func(context.Context, *blueprint.Fleet, slipway.FleetOptions) ([]slipway.Outcome, error)

// orFleet lets a command take a fleet in place of a blueprint, with the same flags.
func orFleet(newCommand func(*app) *cobra.Command, call fleetCall) func(*app) *cobra.Command {
	return func(a *app) *cobra.Command {
		cmd := newCommand(a)
		single, file := cmd.RunE, cmd.Flag("file")
		file.Usage = "the blueprint's or fleet's `FILE`"
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if err := a.loadSaved(cmd); err != nil {
				return err
			}
			if !isFleet(cmd.Context(), file.Value.String()) {
				return single(cmd, args)
			}
			run := &fleetRun{app: a, cmd: cmd, output: cmd.Flag("output").Value.(*format), events: map[string]*[]plan.Event{}}
			return run.run(cmd.Context(), file.Value.String(), call)
		}
		return cmd
	}
}

// isFleet leaves alone a pipe, which can be read only once, and a file too large to be worth parsing twice.
func isFleet(ctx context.Context, file string) bool {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 256<<10 {
		return false
	}
	docs, _ := yamldoc.ReadFile(ctx, file, diag.Position{}) // The loader reports what is wrong.
	return len(docs) > 0 && docs[0].Get("kind") != nil && docs[0].Get("kind").Text == blueprint.FleetKind
}

// fleetRun is one command on a fleet.
type fleetRun struct {
	*app
	cmd    *cobra.Command
	output *format
	name   string
	// events are each cluster's, for --report.
	events map[string]*[]plan.Event
	// shown is set once up has printed the plans.
	shown bool
}

// flag returns a flag's value, which is empty if this command has no such flag.
func (r *fleetRun) flag(name string) string {
	if f := r.cmd.Flag(name); f != nil {
		return f.Value.String()
	}
	return ""
}

func (r *fleetRun) is(name string) bool { return r.flag(name) == "true" }

func (r *fleetRun) run(ctx context.Context, file string, call fleetCall) error {
	page := &recorder{command: r.cmd.Name(), path: r.flag("report")}
	if err := page.create(); err != nil {
		return err
	}
	var outcomes []slipway.Outcome
	r.name = file
	fleet, err := blueprint.LoadFleet(ctx, file)
	if err == nil {
		r.name = cmp.Or(fleet.Name, file)
		outcomes, err = call(ctx, fleet, r.fleetOptions())
	}
	if err == nil && r.flag("out") != "" {
		err = r.save(ctx, fleet, outcomes)
	}
	if findings, ok := errors.AsType[diag.Findings](err); ok && outcomes == nil && r.output.name == "markdown" {
		return page.write(r.name, errors.Join(err, r.print(report.MarkdownRefusal(r.name, findings))))
	} else if outcomes == nil {
		return r.refused(r.output, page.write(r.name, err))
	}
	for _, o := range outcomes {
		page.runs = append(page.runs, report.Run{Name: o.Name, Plan: o.Plan, Events: *r.events[o.Name]})
	}
	failed := slices.ContainsFunc(outcomes, func(o slipway.Outcome) bool { return o.Err != nil })
	if err != nil && !failed {
		return page.write(r.name, err)
	}
	switch err := errors.Join(r.printOutcomes(outcomes), page.save(r.name, err)); {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case failed || r.is("strict") && slices.ContainsFunc(outcomes, func(o slipway.Outcome) bool { return slices.ContainsFunc(o.State.Items, amiss) }):
		return exitFailure
	case r.is("detailed-exitcode") && slices.ContainsFunc(outcomes, changes):
		return exitChanges
	}
	return nil
}

func (r *fleetRun) fleetOptions() slipway.FleetOptions {
	o := slipway.FleetOptions{Options: r.clusterOptions, Confirm: r.confirmPlans}
	if r.mayAsk(r.is("yes")) {
		o.Consent = func(ctx context.Context, planned slipway.Outcome) error { return r.consent(ctx, planned.Plan) }
	}
	return o
}

// save saves the clusters' plans, or others with their secrets masked if they show them.
func (r *fleetRun) save(ctx context.Context, fleet *blueprint.Fleet, outcomes []slipway.Outcome) (err error) {
	if r.is("show-secrets") {
		masked := func(ctx context.Context, name string, cluster blueprint.FleetCluster) (slipway.Options, error) {
			o, err := r.clusterOptions(ctx, name, cluster)
			o.ShowSecrets = false
			return o, err
		}
		outcomes, err = slipway.PlanFleet(ctx, fleet, slipway.FleetOptions{Options: masked})
	}
	if err != nil {
		return err
	}
	plans := map[string]*plan.Plan{}
	for _, o := range outcomes {
		plans[o.Name] = o.Plan
	}
	return savePlans(ctx, r.cmd, plans)
}

func changes(o slipway.Outcome) bool { return o.Plan != nil && !o.Plan.Empty() }

func (r *fleetRun) clusterOptions(ctx context.Context, name string, cluster blueprint.FleetCluster) (slipway.Options, error) {
	if err := r.seedRole(ctx, cluster); err != nil {
		return slipway.Options{}, err
	}
	approved, err := r.approved(name)
	if err != nil {
		return slipway.Options{}, err
	}
	o, err := r.options(ctx, cluster.Blueprint)
	o.Offline, o.KubeVersion, o.ShowSecrets = r.is("offline"), r.flag("kube-version"), r.is("show-secrets")
	o.Adopt, o.NoWait, o.Approved = r.is("adopt"), r.is("no-wait"), approved
	o.Only, o.Regenerate = listFlag(r.cmd, "only"), listFlag(r.cmd, "regenerate")
	if allow := r.cmd.Flag("allow"); allow != nil {
		o.Allow = allow.Value.(*allowed).kinds
	}
	events := new([]plan.Event)
	r.events[name] = events
	o.OnEvent = func(e plan.Event) {
		*events = append(*events, e)
		r.log.EventOf(name, e)
	}
	r.log.Busy("looking at the clusters")
	return o, err
}

// seedRole puts a cluster's role into the sandbox, as aim does with what its blueprint refers to.
func (r *fleetRun) seedRole(ctx context.Context, cluster blueprint.FleetCluster) error {
	if !r.sandbox || cluster.Role == "" {
		return nil
	}
	sandbox, err := r.lastingSandbox(ctx, 0)
	if err != nil {
		return err
	}
	known, _ := outline(ctx, cluster.Blueprint) // The library reports the findings.
	if known.Cluster.Region == "" {
		return nil
	}
	return r.seed(ctx, sandbox, control.Seed{Region: known.Cluster.Region, Account: known.Cluster.Account, Roles: []string{cluster.Role}})
}

func (r *fleetRun) confirmPlans(ctx context.Context, planned []slipway.Outcome) error {
	text, show := r.text(), r.print
	if r.output.name == "json" {
		text, show = r.log.Text(), func(s string) error { r.log.Print(s); return nil }
	}
	var b strings.Builder
	common, planned := commonNotes(planned)
	b.WriteString(text.Notes(common))
	changing := 0
	for _, o := range planned {
		b.WriteString(section(text, o, text.Brief(o.Plan)))
		if changes(o) {
			changing++
		}
	}
	question := fmt.Sprintf("Apply this to %s of %s? [y/N] ", report.Count(changing, "cluster"), report.OneLine(r.name))
	if r.shown {
		question = "The plan of " + report.OneLine(planned[0].Name) + " has grown. Apply it? [y/N] "
	}
	r.shown = true
	if err := show(b.String()); err != nil || r.is("yes") {
		return err
	}
	return r.confirm(ctx, question, isYes)
}
