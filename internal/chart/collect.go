package chart

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/chart/limit"
)

// collect turns the text of a chart's templates into a rendering's objects, hooks and notes.
func (p Parser) collect(out *Rendering, in Input, files map[string]string, meter *limit.Meter) error {
	sum := sha256.New()
	inputs := append([]any{in.Chart.Digest, WithoutIdleNulls(in.Values, defaultsOf(in.Chart.Chart))}, patchContents(in.Patches)...)
	if err := json.NewEncoder(sum).Encode(inputs); err != nil {
		return err
	}
	var all []*Object
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			if name == path.Join(out.Enabled.Name(), "templates", "NOTES.txt") {
				out.Notes = files[name]
			}
			continue
		}
		meter.Output(name, files[name])
		objects, err := p.Parse(name, files[name])
		if err != nil {
			return err
		}
		all = append(all, objects...)
	}
	all, err := applyPatches(out, all, in)
	if err != nil {
		return err
	}
	for _, o := range all {
		switch {
		case o.Hook == nil:
			out.Objects = append(out.Objects, o)
			// The same text is a hook outside a list, and a release that ran it as one needs a new revision.
			sum.Write([]byte(o.Annotation(helmrelease.HookAnnotation)))
		case len(o.Hook.Events) == 0:
			continue
		case slices.ContainsFunc(o.Hook.Events, func(e helmrelease.HookEvent) bool { return e != helmrelease.HookTest }):
			out.Hooks = append(out.Hooks, o)
		default:
			out.Tests = append(out.Tests, o)
			continue
		}
		sum.Write(o.JSON)
	}
	byKind(out.Objects)
	byKind(out.Hooks)
	out.Digest = hex.EncodeToString(sum.Sum(nil))
	out.Settle(in.Namespace, in.Kinds)
	out.CRDs = Distinct(out.CRDs)
	return nil
}
