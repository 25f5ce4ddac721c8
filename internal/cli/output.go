package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/internal/report"
)

func newOutput(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "output [KEY]",
		Short: "Print the cluster's ids, ARNs and addresses for other tools",
		Long: `Print the cluster's ids, ARNs, endpoint, CA, OIDC provider and NAT addresses.
With a key it prints that value alone, and a list with an item on each line.
It needs neither charts nor secrets, and writes nothing.`,
		Example: `  slipway output
  slipway output vpcId
  slipway output -o json`,
		Args: takes(0, 1),
	}
	file, output := fileFlag(cmd), outputFlag(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b, o, err := a.open(cmd.Context(), *file)
		if err != nil {
			return a.refused(output, err)
		}
		a.log.Busy("looking")
		set, err := slipway.Outputs(cmd.Context(), b, o)
		if err != nil {
			return a.refused(output, err)
		}
		a.log.Print(a.log.Text().Notes(set.Notes))
		switch {
		case len(args) > 0:
			return a.printOutput(set, args[0], output)
		case output.name == "json":
			return a.printJSON(set.Values)
		}
		return a.print(outputsText(set))
	}
	return cmd
}

func (a *app) printOutput(set *slipway.OutputSet, key string, output *format) error {
	value, err := set.Get(key)
	switch {
	case err != nil:
		return err
	case output.name == "json":
		return a.printJSON(value)
	}
	return a.print(report.Indent("", report.Clean(value.String())))
}

func outputsText(set *slipway.OutputSet) string {
	var rows [][]string
	for _, key := range slices.Sorted(maps.Keys(set.Values)) {
		rows = append(rows, []string{key, strings.ReplaceAll(set.Values[key].String(), "\n", ", ")})
	}
	return report.Table("", rows)
}
