package cli

import (
	"cmp"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/internal/report"
)

func newHistory(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [ADDON]",
		Short: "List the add-ons' revisions with their time, caller and Git commit",
		Long: `List the revisions of the add-ons and teams, or of one: when each was made, how
it ended, its version, who made it, and from which commit of the blueprint.
It needs neither charts nor secrets, and writes nothing.`,
		Example: `  slipway history
  slipway history cert-manager -o json`,
		Args: takes(0, 1),
	}
	file, output := fileFlag(cmd), outputFlag(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b, o, err := a.open(cmd.Context(), *file)
		if err != nil {
			return a.refused(output, err)
		}
		o.Only = args
		a.log.Busy("looking")
		list, err := slipway.History(cmd.Context(), b, o)
		if err != nil {
			return a.refused(output, err)
		}
		if output.name == "json" {
			list.Revisions = orEmpty(list.Revisions)
			return a.printJSON(list)
		}
		a.log.Print(a.log.Text().Notes(list.Notes))
		return a.print(historyText(list.Revisions))
	}
	return cmd
}

func historyText(revisions []slipway.Revision) string {
	if len(revisions) == 0 {
		return "No revisions.\n"
	}
	rows := [][]string{{"ADDON", "REVISION", "TIME", "STATUS", "VERSION", "VIA", "COMMIT", "CALLER"}}
	for _, r := range revisions {
		when, commit := "", r.Commit[:min(len(r.Commit), 12)]
		if !r.Time.IsZero() {
			when = r.Time.Format(time.RFC3339)
		}
		if r.Dirty {
			commit += "-dirty"
		}
		row := []string{r.Key, strconv.Itoa(r.Revision), when, r.Status, r.Version, r.Via, commit, r.Caller}
		for i, cell := range row {
			row[i] = cmp.Or(cell, "-")
		}
		rows = append(rows, row)
	}
	return report.Table("", rows)
}
