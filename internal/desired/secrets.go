package desired

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart/generated"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/secret"
)

// Hide keeps secrets out of all output.
func (s *Source) Hide(secrets ...string) {
	if !s.ShowSecrets {
		s.Masker.Add(secrets...)
	}
}

// HideGenerated hides the passwords and keys that a chart made up, wherever it has put them.
func (s *Source) HideGenerated(values []generated.Value) {
	for _, v := range values {
		text := cmp.Or(v.Key, v.Text)
		// A short one is a suffix for a name, and would match ordinary text.
		if len(text) >= 8 {
			s.Hide(text, strings.ToLower(text), strings.ToUpper(text))
		}
	}
}

func (s *Source) readSecret(ctx context.Context, name string, askAWS bool) (string, error) {
	return secret.Read(ctx, s.Base.Secrets[name], func(ctx context.Context, source blueprint.Secret) (string, error) {
		if !askAWS {
			return "", connect.ErrNoAWS
		}
		return s.Cloud.Secret(ctx, source)
	})
}

// ReadSecrets reads each secret, the first time that it is called. One that cannot be read gets a stand-in.
func (s *Source) ReadSecrets(ctx context.Context, askAWS bool) (findings diag.Findings, notes []string) {
	if s.secrets != nil {
		return nil, nil
	}
	s.secrets = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.Base.Secrets)) {
		value, err := s.readSecret(ctx, name, askAWS)
		switch {
		case errors.Is(err, connect.ErrNoAWS):
			notes = append(notes, fmt.Sprintf("The secret %s is in AWS, so a stand-in is used for it.", name))
		case err != nil && slices.Contains(s.Optional, name):
			notes = append(notes, fmt.Sprintf("The secret %s could not be read. It is not needed here, but the files were not searched for its value.", name))
		case err != nil:
			findings = append(findings, diag.Errorf(diag.InvalidBlueprint, s.Base.Position("secrets", name), "the secret %s cannot be read: %v", name, err).
				WithFix("provide it there, or name another source"))
		}
		if err != nil {
			value = "stand-in-for-" + name
		}
		s.secrets[name] = value
		s.Hide(value)
	}
	if !s.ShowSecrets {
		s.Renderer.Secrets, s.Renderer.Masker = slices.Collect(maps.Values(s.secrets)), &s.Masker
	}
	return findings, notes
}

// exposedTo refuses the secrets that would reach a GitOps engine.
func (s *Source) exposedTo(ctx context.Context, d *gitops.Delivery, f Facts) diag.Findings {
	if len(s.Base.Secrets) == 0 {
		return nil
	}
	marks := map[string]string{}
	for name := range s.Base.Secrets {
		marks[name] = gitops.SecretMark(name)
	}
	// The same blueprint has just been expanded and resolved, and its findings are known.
	b, _ := s.written.Expand(ctx, f.forBlueprint(marks))
	marked, _ := s.resolve(b, f)
	// A secret that is there by reference would be found in the files too.
	if exposed := d.CheckSecrets(marked); len(exposed) > 0 {
		return exposed
	}
	return d.CheckFiles()
}

// exposedToEKS refuses secrets in an EKS add-on's configuration, which anyone who can describe the add-on can read.
func (s *State) exposedToEKS(u *render.Unit) diag.Findings {
	var findings diag.Findings
	for name, value := range s.secrets {
		for _, layer := range u.Users {
			if u.EKS != nil && len(value) > 3 && holdsText(layer.Values, value) {
				findings = append(findings, u.Errorf(diag.SecretExposed, "EKS would keep the secret %s in the open, in the add-on's configuration", name).
					WithFix("put it in a Kubernetes Secret, and refer to that"))
			}
		}
	}
	return findings
}
