package cli

import (
	"github.com/spf13/cobra"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/internal/report"
)

func newGraph(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graph",
		Short: "Print the order of the steps, with the reason for each wait",
		Long: `Print the steps of a first "up", each with the steps that it waits for and why.
It needs no cluster and no credentials, so it assumes an empty account.`,
		Example: `  slipway graph
  slipway graph -o dot | dot -Tsvg > graph.svg`,
		Args: takes(0, 0),
	}
	file, output := fileFlag(cmd), outputFlag(cmd, "text", "mermaid", "dot", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		b, o, err := a.open(cmd.Context(), *file)
		if err != nil {
			return a.refused(output, err)
		}
		p, err := slipway.Graph(cmd.Context(), b, o)
		if err != nil {
			return a.refused(output, err)
		}
		a.logFindings(p.Findings)
		switch output.name {
		case "mermaid":
			return a.print(report.Mermaid(p))
		case "dot":
			return a.print(report.DOT(p))
		case "json":
			return a.printPlanJSON(p)
		}
		return a.print(a.text().Graph(p))
	}
	return cmd
}
