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
is written. Stopped at any point, the same command finishes the job.`,
		Example: `  slipway up
  slipway up --sandbox --yes
  slipway up --only cert-manager --report up.html`,
		Args: takes(0, 0),
	}
	file, output, yes, showSecrets := fileFlag(cmd), outputFlag(cmd, "text", "json"), yesFlag(cmd), showSecretsFlag(cmd)
	only, adopt, page := onlyFlag(cmd), adoptFlag(cmd), reportFlag(cmd)
	regenerate := regenerateFlag(cmd)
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
		run := &change{app: a, output: output, yes: *yes, question: "Apply this to " + name + "? [y/N] ", accept: isYes}
		o.ShowSecrets, o.Only, o.Adopt, o.NoWait, o.Confirm = *showSecrets, *only, *adopt, *noWait, run.confirm
		o.Regenerate = *regenerate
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
	question string
	accept   func(answer string) bool
	// started is when the plan was confirmed.
	started time.Time
}

func (c *change) confirm(ctx context.Context, p *plan.Plan) error {
	if c.output.name == "json" {
		c.app.log.Print(c.app.log.Text().Brief(p))
	} else if err := c.app.print(c.app.text().Brief(p)); err != nil {
		return err
	}
	if !c.yes {
		if err := c.app.confirm(ctx, c.question, c.accept); err != nil {
			return err
		}
	}
	if c.started.IsZero() {
		c.started = time.Now()
	}
	return nil
}

// finish prints the result of a run, and returns its error.
func (c *change) finish(verdict string, p *plan.Plan, err error) error {
	a := c.app
	switch {
	case p == nil || err != nil && c.started.IsZero():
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
