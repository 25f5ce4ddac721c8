package delivery

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/plan"
)

// root decides the step that leads the engine to the repository.
func (d decider) root(step *cluster.Step, root *gitops.Item) {
	if d.Presence == Absent {
		return
	}
	d.list(step, d.Items[root.Step].Objects, root.Position, "")
	live := d.live(root.Main())
	state := gitops.StateOf(live)
	switch {
	case step.Action != plan.None:
	case live == nil:
		step.Set(plan.Create, d.state.Delivery.Engine.String()+" does not read the repository")
	case d.givenOther(root) || len(step.Changes) > 0:
		step.Set(plan.Update, "the repository's address, path or revision changed")
	case state.Faulty || gitops.Suspended(live):
		step.Set(plan.Update, state.Reason)
		step.Trouble = state.Reason
	default:
		return
	}
	step.Ops = []graph.Op{applyRoot{cluster.DefaultLimit}}
}

// givenOther reports whether the engine lacks an item, or has it in another form.
func (inv Inventory) givenOther(item *gitops.Item) bool {
	return gitops.Annotation(inv.live(item.Main()), gitops.DigestAnnotation) != item.Digest()
}

// applyRoot puts the root in the place of any former one, and has it read the repository.
type applyRoot struct{ graph.Limit }

func (applyRoot) Run(ctx context.Context, r *Runner, report graph.Report) error {
	r.reading.Lock()
	r.read = false
	err := errors.Join(r.orphan(ctx, r.formerRoots(r.given), report), r.apply(ctx, in(r.Home, r.given.Root.Objects...), false, report))
	r.reading.Unlock()
	if err == nil {
		err = r.readRepository(ctx, report)
	}
	if errors.Is(err, errNoAnswer) {
		return nil
	}
	return err
}

// readRepository has the root look at the newest commit, once in a run. An engine would take minutes to notice it.
func (r *Runner) readRepository(ctx context.Context, report graph.Report) error {
	r.reading.Lock()
	defer r.reading.Unlock()
	if r.read {
		return nil
	}
	for _, object := range r.given.Root.Objects {
		var last gitops.Object
		// Argo CD's root goes on syncing until its last wave is healthy, and that is for the items to wait for.
		read := func(live gitops.Object, s gitops.State) bool {
			last = live
			return s.Ready || s.Current && !s.Faulty && !r.given.Engine.Traits().UsesHelm
		}
		if err := r.resume(ctx, object, report); err != nil {
			return err
		}
		if err := r.await(ctx, object, goal{reached: read, mayWrite: true}, report); err != nil {
			return err
		}
		if err := r.patch(ctx, Object{r.Home, object}, gitops.Interrupt(last), report); err != nil {
			return err
		}
	}
	r.read = true
	return nil
}

// awaitChild returns once the root has made an object as the blueprint wants it.
func (r *Runner) awaitChild(ctx context.Context, want gitops.Object, report graph.Report) error {
	if err := r.readRepository(ctx, report); err != nil {
		return err
	}
	home, child, root := r.sites[r.Home], kube.RefOf(want), kube.RefOf(r.given.Root.Main())
	var state gitops.State
	var sound time.Time
	err := kube.Poll(ctx, func() (bool, error) {
		// The root is read first, so that what it says of the child is never newer than the child.
		parent, err := home.Get(ctx, root)
		var live gitops.Object
		if err == nil {
			live, err = home.Get(ctx, child)
		}
		state = gitops.StateOf(parent)
		pending := parent != nil && r.given.Engine.Pending(parent, child)
		switch {
		case kube.Transient(err):
		case err != nil:
			return false, err
		case live != nil && len(kube.Lacks(live, want)) == 0:
			return true, nil
		case !pending && live == nil:
			return false, r.lacksRender(child, "it is not there")
		case !pending:
			return false, r.lacksRender(child, "it is different there")
		case !state.Faulty:
			sound = time.Now()
		case !sound.IsZero() && time.Since(sound) > faultPatience:
			return false, fmt.Errorf("%s failed: %s", root, state.Reason)
		}
		report(fmt.Sprintf("%s has not come to it: %s", root, state.Reason))
		return false, nil
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%s did not come to %s in time: %s", root, child, state.Reason)
	}
	return err
}

func (r *Runner) lacksRender(ref kube.Ref, detail string) error {
	repository := r.state.Blueprint.GitOps.Repository
	return fmt.Errorf("the repository lacks the current render of %s: %s\n"+
		"  fix: run \"slipway render --gitops DIR\" into the folder %q of %s, commit and push that, and run up again", ref, detail, "./"+repository.Path, repository.URL)
}

// suspendForGood has the engine leave some installers alone. A root that still held them would undo that.
func (r *Runner) suspendForGood(ctx context.Context, installers []Object, report graph.Report) error {
	if err := r.orphan(ctx, r.formerRoots(r.given), report); err != nil {
		return err
	}
	err := r.requireUnlisted(ctx, where(installers, func(o Object) bool { return o.Hub == r.Home }), report)
	if err != nil && !errors.Is(err, errNoAnswer) {
		return err
	}
	return r.suspend(ctx, installers, report)
}

// requireUnlisted fails if the newest commit still holds one of some objects.
func (r *Runner) requireUnlisted(ctx context.Context, children []Object, report graph.Report) error {
	if len(children) == 0 || r.given == nil || r.given.Root == nil {
		return nil
	}
	root := Object{r.Home, r.given.Root.Main()}
	live, err := r.get(ctx, root)
	if err != nil || live == nil {
		return err
	}
	if err := r.readRepository(ctx, report); err != nil {
		return err
	}
	// A sync of an older commit goes on for a moment after it is interrupted, and would make the objects again.
	return kube.Poll(ctx, func() (bool, error) {
		live, err := r.get(ctx, root)
		for _, child := range children {
			if r.given.Engine.Lists(live, child.ref()) {
				return false, r.lacksRender(child.ref(), "it is still there")
			}
		}
		if err != nil || !gitops.SyncsOlder(live) {
			return true, err
		}
		report(root.String() + " is still syncing an older commit")
		return false, r.patch(ctx, root, gitops.Interrupt(live), report)
	})
}
