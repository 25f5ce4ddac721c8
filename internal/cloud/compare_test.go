package cloud_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/eks-slipway/slipway/internal/cloud"
)

// source stands for the caller's function that works out a policy or an add-on's values.
type source struct {
	document map[string]any
	// breaksAt is the call from which on it fails, or 0.
	breaksAt, calls int
}

var errBroken = errors.New("the blueprint's files changed")

func (s *source) read() (map[string]any, error) {
	s.calls++
	if s.breaksAt > 0 && s.calls >= s.breaksAt {
		return nil, errBroken
	}
	return s.document, nil
}

func policyOn(resource string) map[string]any {
	return map[string]any{"Version": "2012-10-17", "Statement": []any{map[string]any{"Effect": "Allow", "Action": "s3:GetObject", "Resource": resource}}}
}

func TestAFailedComparisonFailsThePlan(t *testing.T) {
	t.Parallel()
	policy, values := &source{document: policyOn("*")}, &source{}
	w := newWorld(t, header("compare", plain), cloud.Spec{
		Identities: []cloud.Identity{{Key: "app", Addon: "app", Namespace: "app", ServiceAccount: "app", Policy: policy.read}},
		Addons:     []cloud.Addon{{Key: "dns", Addon: "dns", Name: "coredns", NoWait: true, Values: values.read}},
	})
	w.up()
	for what, s := range map[string]*source{"role compare-app": policy, "add-on coredns": values} {
		// A failure of the first call is a finding too, but one that a waiver may turn into a warning.
		for _, call := range []int{1, 2} {
			s.breaksAt, s.calls = call, 0
			steps, _, err := planUp(t.Context(), w.config, w.b, w.spec)
			if !errors.Is(err, errBroken) || len(changes(steps)) > 0 {
				t.Errorf("%s, broken at call %d: the plan has the error %v and the changes %q", what, call, err, changes(steps))
			}
			wantTexts(t, fmt.Sprint(err), what)
		}
		s.breaksAt = 0
	}
}
