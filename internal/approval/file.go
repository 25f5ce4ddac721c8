package approval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/userfile"
	"github.com/eks-slipway/slipway/plan"
)

const (
	fileKind = "Plan"
	maxFile  = 256 << 20
)

// file is a saved plan as it is stored.
type file struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	plan.Saved
	Clusters map[string]storedPlan `json:"clusters"`
}

type storedPlan struct {
	plan.Plan
	// Basis holds that of each step which changes something, by its id.
	Basis map[string]plan.Basis `json:"basis"`
}

// Save writes plans to a file.
func Save(ctx context.Context, path string, saved plan.Saved) error {
	f := file{APIVersion: blueprint.APIVersion, Kind: fileKind, Saved: saved, Clusters: map[string]storedPlan{}}
	for name, p := range saved.Plans {
		stored := storedPlan{*p, map[string]plan.Basis{}}
		for _, step := range p.Steps {
			if step.Action == plan.None {
				continue
			}
			if step.Basis.Secret {
				step.Basis.Digest, step.Basis.Secret = seal(step.Basis.Digest), false
			}
			stored.Basis[step.ID] = step.Basis
		}
		f.Clusters[name] = stored
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := errors.Join(context.Cause(ctx), encoder.Encode(f)); err != nil {
		return err
	}
	return os.WriteFile(path, data.Bytes(), 0o600)
}

// Load reads what Save wrote.
func Load(ctx context.Context, path string) (plan.Saved, error) {
	refuse := func(format string, args ...any) (plan.Saved, error) {
		return plan.Saved{}, fmt.Errorf("%w\n  fix: use a file that \"slipway plan --out FILE\" wrote", fmt.Errorf(format, args...))
	}
	data, err := userfile.Read(ctx, path, maxFile)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return refuse("read the saved plan: %w", err)
	}
	var f file
	err = json.Unmarshal(data, &f)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return refuse("%s:%d: this is not a whole saved plan: %w", path, 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	switch {
	case f.Kind == fileKind && f.APIVersion != blueprint.APIVersion:
		return refuse("%s has the format %q, and this Slipway reads %s", path, f.APIVersion, blueprint.APIVersion)
	case err != nil:
		return refuse("%s is not a saved plan: %w", path, err)
	case f.Kind != fileKind || len(f.Clusters) == 0:
		return refuse("%s is not a saved plan", path)
	}
	f.Plans = map[string]*plan.Plan{}
	for name, stored := range f.Clusters {
		for i, step := range stored.Steps {
			stored.Steps[i].Basis = stored.Basis[step.ID]
		}
		f.Plans[name] = &stored.Plan
	}
	return f.Saved, nil
}
