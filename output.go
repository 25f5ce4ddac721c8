package slipway

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/inspect"
	"github.com/eks-slipway/slipway/internal/session"
	"github.com/eks-slipway/slipway/internal/suggest"
)

// Output is one fact of a cluster. In JSON it is a string or a list of strings.
type Output struct {
	Text string
	// List is nil unless the output is a list, which may be empty.
	List []string
}

// String returns the text, or the list with an item on each line.
func (o Output) String() string { return o.Text + strings.Join(o.List, "\n") }

// MarshalJSON implements [json.Marshaler].
func (o Output) MarshalJSON() ([]byte, error) {
	if o.List != nil {
		return json.Marshal(o.List)
	}
	return json.Marshal(o.Text)
}

// OutputSet is what other tools need to know of a cluster.
type OutputSet struct {
	// Values holds each output by its key, such as "vpcId" or "role/node".
	Values map[string]Output
	// Notes say what could not be read.
	Notes []string

	// absent are the keys that other clusters have.
	absent []string
}

// Get returns one output. For an unknown key, the error names the nearest ones.
func (s *OutputSet) Get(key string) (Output, error) {
	if output, found := s.Values[key]; found {
		return output, nil
	}
	if slices.Contains(s.absent, key) {
		return Output{}, fmt.Errorf("this cluster has no %s\n  fix: %s", key, howToGet(key))
	}
	keys := slices.Sorted(maps.Keys(s.Values))
	nearest := suggest.Nearest(key, keys)
	near := slices.DeleteFunc(slices.Clone(keys), func(known string) bool {
		return known != nearest && !strings.Contains(strings.ToLower(known), strings.ToLower(key))
	})
	fix := suggest.Fix(key, keys)
	if len(near) > 0 {
		fix = `did you mean "` + strings.Join(near, `" or "`) + `"?`
	}
	return Output{}, fmt.Errorf("there is no output %q\n  fix: %s", key, fix)
}

func howToGet(key string) string {
	if key == "oidcProviderArn" {
		return "give an add-on an identity that uses IRSA, and up makes the provider; or make one yourself for oidcIssuer"
	}
	return `see what it has with "slipway output"`
}

// Outputs returns the cluster's ids, ARNs and addresses. It never writes, and needs neither charts nor secrets,
// nor the API server of an EKS cluster. A cluster that is not up is an error.
func Outputs(ctx context.Context, b *blueprint.Blueprint, o Options) (*OutputSet, error) {
	return inBare(ctx, b, o, func(ctx context.Context, s *session.Session) (*OutputSet, error) {
		found, err := inspect.Outputs(ctx, s)
		if err != nil {
			return nil, err
		}
		set := &OutputSet{Values: map[string]Output{}, Notes: found.Notes}
		for key, text := range found.Texts {
			if text == "" {
				set.absent = append(set.absent, key)
			} else {
				set.Values[key] = Output{Text: text}
			}
		}
		for key, list := range found.Lists {
			set.Values[key] = Output{List: append([]string{}, list...)}
		}
		return set, nil
	})
}
