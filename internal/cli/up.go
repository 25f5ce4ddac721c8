package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/internal/report"
	"github.com/eks-slipway/slipway/plan"
)

func newUp(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Make the cluster and its add-ons match the blueprint",
		Long: `Check, plan, ask, run, and wait until all is ready. If nothing differs, nothing
is written. Stopped at any point, the same command finishes the job.

A plan with hazards is refused, unless --allow names their kinds or a person types
the cluster's name. With --plan it asks nothing, and runs only what that plan has.`,
		Example: `  slipway up
  slipway up --sandbox --yes
  slipway up --plan reviewed.plan
  slipway up --yes --allow removal
  slipway up --only cert-manager --report up.html`,
		Args: takes(0, 0),
	}
	file, output, yes, showSecrets := fileFlag(cmd), outputFlag(cmd, "text", "json"), yesFlag(cmd), showSecretsFlag(cmd)
	only, adopt, page := onlyFlag(cmd), adoptFlag(cmd), reportFlag(cmd)
	regenerate, allow := regenerateFlag(cmd), allowFlag(cmd)
	pathFlag(cmd, "plan", "run without asking, and only what the plan in `FILE` has")
	noWait := cmd.Flags().Bool("no-wait", false, "wait only for the hooks, CRDs and webhooks that later steps need")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if err := page.create(); err != nil {
			return err
		}
		b, o, err := a.open(ctx, *file)
		if err != nil {
			return a.refused(output, page.write(*file, err))
		}
		name := nameOf(ctx, b)
		o.Approved, err = a.approved(name)
		if err != nil {
			return page.write(name, err)
		}
		run := &change{app: a, output: output, yes: *yes, accept: isYes}
		run.question = func(p *plan.Plan) string { return "Apply this to " + report.Target(p.Target) + "? [y/N] " }
		o.ShowSecrets, o.Only, o.Adopt, o.NoWait, o.Confirm = *showSecrets, *only, *adopt, *noWait, run.confirm
		o.Regenerate, o.Allow = *regenerate, allow.kinds
		if a.mayAsk(*yes) {
			o.Consent = run.consent
		}
		a.log.Busy("planning")
		p, err := page.record(ctx, "up", slipway.Up, b, o)
		verdict := name + " is ready"
		if *noWait || len(*only) > 0 {
			verdict = "Applied to " + name
		}
		return page.write(name, run.finish(verdict, p, err))
	}
	return cmd
}

// change is the conversation around a run of up or down.
type change struct {
	app      *app
	output   *format
	yes      bool
	question func(*plan.Plan) string
	accept   func(answer string) bool
	// started is when the plan was confirmed.
	started time.Time
}

func (c *change) confirm(ctx context.Context, p *plan.Plan) error {
	return c.ask(p, func() error {
		if c.yes {
			return nil
		}
		return c.app.confirm(ctx, c.question(p), c.accept)
	})
}

func (c *change) consent(ctx context.Context, p *plan.Plan) error {
	return c.ask(p, func() error { return c.app.consent(ctx, p) })
}

// ask shows a plan, and gets the answer.
func (c *change) ask(p *plan.Plan, answer func() error) error {
	if !c.started.IsZero() {
		c.app.log.Say("The plan has grown since it was shown.")
	}
	if err := c.show(func(t report.Text) string { return t.Brief(p) }); err != nil {
		return err
	}
	if err := answer(); err != nil {
		return err
	}
	if c.started.IsZero() {
		c.started = time.Now()
	}
	return nil
}

// show prints a text as a result, or beside the result if that is JSON.
func (c *change) show(text func(report.Text) string) error {
	if c.output.name == "json" {
		c.app.log.Print(text(c.app.log.Text()))
		return nil
	}
	return c.app.print(text(c.app.text()))
}

// finish prints the result of a run, and returns its error.
func (c *change) finish(verdict string, p *plan.Plan, err error) error {
	a := c.app
	refused := refusalOf(report.Text{}, p, err) != ""
	if refused {
		err = errors.Join(err, c.show(func(t report.Text) string { return refusalOf(t, p, err) }))
	}
	switch {
	case refused && c.output.name != "json":
		return err
	case !refused && (p == nil || err != nil && c.started.IsZero()):
		return a.refused(c.output, err)
	case c.output.name == "json":
		return errors.Join(err, a.printPlanJSON(p))
	case err != nil:
		return errors.Join(err, a.print(a.text().Kept(p)))
	case c.started.IsZero():
		return a.print(a.text().Brief(p))
	}
	return a.print(fmt.Sprintf("%s%s: %s (%s).\n", a.text().Kept(p), a.text().Paint(report.Bold, verdict), report.Outcome(p), report.Duration(time.Since(c.started))))
}
