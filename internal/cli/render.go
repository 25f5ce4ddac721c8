package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/eks-slipway/slipway"
	"github.com/eks-slipway/slipway/internal/report"
)

func newRender(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render",
		Short: "Print all Kubernetes objects as YAML",
		Long: `Print all Kubernetes objects as YAML: namespaces, CRDs and hooks included, test
hooks left out. A blueprint that uses secrets, or a chart that copies one by
lookup, needs --show-secrets or --mask-secrets, so that no mask is ever applied
as a password.

With --gitops, write the files that Argo CD or Flux reads from
gitops.repository instead. Only files that Slipway wrote are replaced or removed.`,
		Example: `  slipway render > all.yaml
  slipway render --addon cert-manager --mask-secrets
  slipway render --gitops ../platform/clusters/staging`,
		Args: takes(0, 0),
	}
	file, offline, showSecrets := fileFlag(cmd), offlineFlag(cmd), showSecretsFlag(cmd)
	addons := addonsFlag(cmd, "addon", "print only this `ADDON`; may be repeated")
	maskSecrets := cmd.Flags().Bool("mask-secrets", false, "print a mask in place of each secret")
	cmd.MarkFlagsMutuallyExclusive("show-secrets", "mask-secrets")
	folder := cmd.Flags().String("gitops", "", "write the files to commit for Argo CD or Flux into `DIR`")
	cobra.CheckErr(cmd.MarkFlagDirname("gitops"))
	cmd.MarkFlagsMutuallyExclusive("gitops", "addon")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		b, o, err := a.open(cmd.Context(), *file)
		if err != nil {
			return err
		}
		o.Offline, o.ShowSecrets, o.Only = *offline, *showSecrets, *addons
		if cmd.Flags().Changed("gitops") {
			return a.renderGitOps(cmd.Context(), b, *folder, o)
		}
		result, err := slipway.Render(cmd.Context(), b, o)
		if err != nil {
			return err
		}
		if err := a.logReport(result.Findings, result.Notes); err != nil {
			return err
		}
		if result.UsesSecrets && !*showSecrets && !*maskSecrets {
			return errors.New("the blueprint uses secrets, or a chart looks one up\n  fix: pass --show-secrets for output to apply, or --mask-secrets for output to read")
		}
		return a.printDocuments(result.Objects)
	}
	return cmd
}

// printDocuments does not gather the text first, since that of CRDs runs to many megabytes.
func (a *app) printDocuments(objects []slipway.Object) error {
	a.log.Settle()
	// The writer keeps its first error for Flush.
	w := bufio.NewWriter(a.out)
	for _, o := range objects {
		if fmt.Fprintln(w, "---"); o.Addon != "" {
			fmt.Fprintln(w, "# Source:", report.OneLine(o.Addon+" "+o.File))
		}
		fmt.Fprintf(w, "%s\n", bytes.TrimSuffix(o.YAML, []byte("\n")))
	}
	return w.Flush()
}
