package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/report"
)

func newCheck(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Find what would fail, without writing anything",
		Long: `Find what would fail, without writing anything. It needs no cluster and no
credentials. Where the cluster can be reached, its live version and APIs decide.
It exits 1 if any finding is an error.`,
		Example: `  slipway check
  slipway check --kube-version 1.37
  slipway check --offline -o json`,
		Args: takes(0, 0),
	}
	file, output, offline := fileFlag(cmd), outputFlag(cmd, "text", "json"), offlineFlag(cmd)
	kubeVersion := cmd.Flags().String("kube-version", "", "check against this Kubernetes `VERSION`, to preview an upgrade")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result := &slipway.Report{}
		b, o, err := a.open(cmd.Context(), *file)
		if err == nil {
			o.Offline, o.KubeVersion = *offline, *kubeVersion
			a.log.Busy("checking")
			result, err = slipway.Check(cmd.Context(), b, o)
		} else {
			err = a.withOtherFindings(cmd.Context(), *file, err)
		}
		if findings, ok := errors.AsType[diag.Findings](err); ok {
			result = &slipway.Report{Findings: findings}
		} else if err != nil {
			return err
		}
		if err := a.printCheck(result, output); err != nil || result.Findings.Err() == nil {
			return err
		}
		return exitFailure
	}
	return cmd
}

func (a *app) printCheck(r *slipway.Report, output *format) error {
	if output.name == "json" {
		return a.printJSON(struct {
			Findings diag.Findings `json:"findings"`
			Notes    []string      `json:"notes,omitempty"`
		}{r.Findings.Sorted(), r.Notes})
	}
	summary := "No findings."
	if len(r.Findings) > 0 {
		summary = report.Tally(r.Findings) + "."
	}
	return a.print(a.text().Findings(r.Findings) + a.text().Notes(r.Notes) + summary + "\n")
}
