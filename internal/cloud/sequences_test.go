package cloud_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/smithy-go/middleware"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/plan"
)

// everyday holds the values of the fields that people edit, each as an index into its choices.
type everyday struct{ Tag, Size, Type, Label, Disk, OwnSize, OwnLabel, Range, Member, Policy, Minor int }

func (e *everyday) edit(r *rand.Rand) {
	fields := reflect.ValueOf(e).Elem()
	field := fields.Field(r.IntN(fields.NumField()))
	field.SetInt(field.Int() + 1 + r.Int64N(2))
}

func (w *world) follow(e everyday) {
	w.Helper()
	w.load(header("everyday", fmt.Sprintf(`  region: eu-west-1
  version: '1.%d'
  tags: {cost: c%d}
  publicAccessCidrs: [203.0.%d.0/24]
  nodeGroups:
    main: {min: 0, desired: %d, instanceTypes: [%s], labels: {l: v%d}, disk: {size: %d}}
    own: {selfManaged: true, desired: %d, labels: {l: v%d}}
`, min(34+e.Minor, 36), e.Tag, e.Range, (2+e.Size)%4, []string{"m5.large", "m6i.large", "c6i.large"}[e.Type%3], e.Label, 50+e.Disk, 1+e.OwnSize%3, e.OwnLabel)))
	w.spec.Access = [][]cloud.Access{nil, {{Principal: roleARN("Team"), Groups: []string{"a"}}}, {{Principal: roleARN("Team"), Admin: true}}}[e.Member%3]
	w.spec.Identities[0].Policies = []string{"AmazonEKS_CNI_Policy", "AmazonS3ReadOnlyAccess"}[:1+e.Policy%2]
	w.spec.Identities[0].IRSA = e.Policy%3 == 2
}

type stepKey struct{}

// runWatched runs a plan, and wants each write to come from a step that says what it changes.
func (w *world) runWatched() []*graph.Step {
	w.Helper()
	config := w.outsider()
	config.APIOptions = append(config.APIOptions, func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("watch",
			func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
				step, _ := ctx.Value(stepKey{}).(*graph.Step)
				planned := step != nil && step.Action != plan.None && (step.Action != plan.Update || len(step.Changes) > 0)
				if !planned && !isRead(":"+stack.ID()) {
					w.Errorf("%s was not in the plan: %+v", stack.ID(), step)
				}
				return next.HandleInitialize(ctx, in)
			}), middleware.After)
	})
	w.use(config)
	steps := w.steps()
	for _, step := range steps {
		for i, op := range step.Ops {
			step.Ops[i] = graph.Func(func(ctx context.Context, report graph.Report) error {
				return execute(context.WithValue(ctx, stepKey{}, step), op, report)
			})
		}
	}
	must(w, run(w.Context(), steps))
	return steps
}

func (w *world) instances(group string) (ids []string) {
	for _, r := range w.account.Inventory() {
		if r.Kind == "ec2:instance" && r.Tags["Name"] == w.b.Name+"-"+group {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// predicted adds up the nodes of a group that a plan ends, and returns how many it replaces last.
func predicted(steps []*graph.Step, group string) (ended, replacedLast int) {
	effect := regexp.MustCompile(`^(replaces|removes) (\d+) nodes? of group ` + group + `[-\w]*(,|$)`)
	for _, text := range effectsOf(steps) {
		if match := effect.FindStringSubmatch(text); match != nil {
			n, _ := strconv.Atoi(match[2])
			ended += n
			if match[1] == "replaces" {
				replacedLast = n
			}
		}
	}
	return ended, replacedLast
}

func checkSequence(t *testing.T, seed uint64) {
	t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
		t.Parallel()
		r, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t, header("everyday", plain), coreAddons())
		w.seedRoles("Team")
		var e everyday
		for range 6 {
			w.follow(e)
			before := map[string][]string{"main": w.instances("main"), "own": w.instances("own")}
			steps := w.runWatched()
			for group, old := range before {
				w.eventually(group+" has its size", func() bool { return len(w.instances(group)) == *w.b.Cluster.NodeGroups[group].Desired })
				now := w.instances(group)
				ended, replaced := predicted(steps, group)
				succeeded := slices.ContainsFunc(effectsOf(steps), func(effect string) bool { return strings.Contains(effect, "successor") })
				if len(without(old, now)) != min(ended, len(old)) || group == "main" && replaced > 0 && !succeeded && len(without(now, old)) != replaced {
					t.Fatalf("with %+v, %s went from %q to %q, and the effects were %q", e, group, old, now, effectsOf(steps))
				}
			}
			if left := changes(w.steps()); len(left) > 0 {
				t.Fatalf("with %+v, the plan after up has %q", e, left)
			}
			for range 1 + r.IntN(3) {
				e.edit(r)
			}
		}
	})
}

func TestWritesAndReplacedNodesWereInThePlan(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		checkSequence(t, seed)
	}
}
