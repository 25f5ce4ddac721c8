package slipway

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/inspect"
	"github.com/eks-slipway/slipway/internal/session"
)

// AddonValues are the values that Helm or EKS gets. The chart's own defaults lie under them.
type AddonValues struct {
	Report
	Values  map[string]any `json:"values"`
	Origins []Origin       `json:"origins"`
}

// Origin says where one value comes from.
type Origin struct {
	// Key is the value's dotted path.
	Key string `json:"key"`
	// Value is the value as JSON.
	Value string `json:"value"`
	// Source is catalog, wiring, placement, identity, mirror, chart, or file:line. A list may have several, joined by " + ".
	Source string `json:"source"`
}

// Values returns the values of an add-on, or of one part as ADDON/COMPONENT.
func Values(ctx context.Context, b *blueprint.Blueprint, addon string, o Options) (*AddonValues, error) {
	return in(ctx, b, o, func(ctx context.Context, s *session.Session) (*AddonValues, error) {
		values, findings, notes, err := inspect.Values(ctx, s, addon)
		if err != nil {
			return nil, err
		}
		out := &AddonValues{Report: Report{findings, notes}, Values: s.Source.Masker.Tree(values.Map).(map[string]any), Origins: []Origin{}}
		for _, origin := range values.Origins() {
			path := slices.Clone(origin.Path)
			for i, key := range path {
				if strings.Contains(key, ".") {
					path[i] = strconv.Quote(key)
				}
			}
			var value strings.Builder
			encoder := json.NewEncoder(&value)
			encoder.SetEscapeHTML(false)
			if err := encoder.Encode(s.Source.Masker.Tree(origin.Value)); err != nil {
				return nil, err
			}
			out.Origins = append(out.Origins, Origin{s.Source.Masker.Text(strings.Join(path, ".")), strings.TrimSpace(value.String()), strings.Join(origin.Sources, " + ")})
		}
		return out, nil
	})
}
