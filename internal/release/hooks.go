package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/secret"
)

// optionalTimeout is the most that an optional hook is waited for.
const optionalTimeout = time.Minute

// hookRunner runs the hooks of one revision.
type hookRunner struct {
	*Manager
	// objects are the release's others, whose secrets a hook may print.
	hooks, objects []*chart.Object
	// record is told how each hook went. It may be nil.
	record *Record
	// timeout is for each hook.
	timeout time.Duration
	// optional hooks may fail, which is only reported.
	optional bool
	report   func(string)
}

// run runs the hooks of an event.
func (h hookRunner) run(ctx context.Context, event helmrelease.HookEvent) error {
	if !h.optional {
		return h.runInOrder(ctx, event)
	}
	h.timeout = min(h.timeout, optionalTimeout)
	if err := h.runInOrder(ctx, event); err != nil && ctx.Err() == nil {
		h.say("A release that never worked is removed in spite of " + firstLine(err.Error()))
	}
	return context.Cause(ctx)
}

func (h hookRunner) runInOrder(ctx context.Context, event helmrelease.HookEvent) error {
	hooks := hooksOf(h.hooks, event)
	for i, o := range hooks {
		hooks[i] = named(o)
	}
	for done := 0; done < len(hooks); {
		batch := nextHooks(hooks[done:])
		h.report(fmt.Sprintf("the %s hook %s", event, batch[0].Ref))
		if err := h.remove(ctx, helmrelease.HookBeforeHookCreation, batch); err != nil {
			return fmt.Errorf("the %s hook: %w", event, err)
		}
		if err := kube.All(ctx, batch, h.runAndRecord); err != nil {
			// The hook's own failure is the one to report, and the next run removes what is left.
			_ = h.remove(ctx, helmrelease.HookFailed, batch)
			_ = h.remove(ctx, helmrelease.HookSucceeded, hooks[:done])
			return fmt.Errorf("the %s hook: %w", event, err)
		}
		done += len(batch)
	}
	return h.remove(ctx, helmrelease.HookSucceeded, hooks)
}

// hooksOf returns the hooks of an event in Helm's order: by weight, and then by name.
func hooksOf(hooks []*chart.Object, event helmrelease.HookEvent) []*chart.Object {
	hooks = filter(hooks, func(o *chart.Object) bool { return o.Runs(event) })
	slices.SortStableFunc(hooks, func(a, b *chart.Object) int {
		return cmp.Or(cmp.Compare(a.Hook.Weight, b.Hook.Weight), cmp.Compare(a.Hook.Name, b.Hook.Name))
	})
	return hooks
}

// named names a hook that has only a generateName, as the server would. A request that is sent twice then makes one object.
func named(o *chart.Object) *chart.Object {
	prefix := kube.Text(o.Data, "metadata", "generateName")
	if o.Name != "" || prefix == "" {
		return o
	}
	copied := *o
	copied.Name = names.SimpleNameGenerator.GenerateName(prefix)
	return &copied
}

func (h hookRunner) remove(ctx context.Context, policy helmrelease.HookDeletePolicy, hooks []*chart.Object) error {
	going := filter(hooks, func(o *chart.Object) bool { return deletedOn(o, policy) })
	return h.deletePhase(kube.Deletion{Refs: chart.Refs(going)}, h.timeout, h.report)(ctx)
}

// nextHooks returns the first hook and, if it is inert, the inert ones of its weight that follow it. Those can go at once.
func nextHooks(hooks []*chart.Object) []*chart.Object {
	n := 1
	for n < len(hooks) && inert(hooks[0]) && inert(hooks[n]) && hooks[n].Hook.Weight == hooks[0].Hook.Weight &&
		!slices.ContainsFunc(hooks[:n], func(o *chart.Object) bool { return o.ID() == hooks[n].ID() }) {
		n++
	}
	return hooks[:n]
}

// inert reports whether an object does nothing until a pod uses it.
// A Secret is not among them, since Kubernetes deletes a token that comes before its service account.
func inert(o *chart.Object) bool {
	return o.Group() == "rbac.authorization.k8s.io" || o.Is("", "ServiceAccount") || o.Is("", "ConfigMap")
}

func runsToEnd(o *chart.Object) bool { return o.Is("batch", "Job") || o.Is("", "Pod") }

func deletedOn(o *chart.Object, policy helmrelease.HookDeletePolicy) bool {
	if o.Kept() && !runsToEnd(o) {
		return false
	}
	// A Job left by a run that was killed cannot be applied again, and would count as done.
	again := len(o.Hook.DeletePolicies) == 0 || runsToEnd(o)
	return slices.Contains(o.Hook.DeletePolicies, policy) || policy == helmrelease.HookBeforeHookCreation && again
}

func (h hookRunner) runAndRecord(ctx context.Context, o *chart.Object) error {
	run := helmrelease.HookExecution{StartedAt: time.Now(), Phase: helmrelease.HookPhaseSucceeded}
	err := h.runOne(ctx, o)
	run.CompletedAt = time.Now()
	if err != nil {
		run.Phase = helmrelease.HookPhaseFailed
	}
	if h.record != nil {
		h.record.noteRun(o.Hook, run)
	}
	return err
}

// noteRun sets a hook's last run. Hooks with generated names differ only in their text.
func (r *Record) noteRun(hook *helmrelease.Hook, run helmrelease.HookExecution) {
	for _, stored := range r.Hooks {
		if stored.Path == hook.Path && stored.Name == hook.Name && strings.TrimSpace(stored.Manifest) == strings.TrimSpace(hook.Manifest) {
			stored.LastRun = run
		}
	}
}

func (h hookRunner) runOne(ctx context.Context, o *chart.Object) error {
	ctx, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	want := o.Copy()
	kube.Normalize(want)
	kube.Ensure(want, "metadata")["name"] = o.Name
	var live map[string]any
	err := retryApply(ctx, o, h.report, func() (err error) {
		live, err = h.Cluster.Apply(ctx, o.Ref, want, kube.Write{Manager: FieldManager, Quiet: !runsToEnd(o)})
		return err
	})
	switch {
	case err != nil:
		return err
	case o.IsCRD():
		return h.Establish(ctx, []*chart.Object{o}, h.report)
	case runsToEnd(o):
		return h.finish(ctx, o, live)
	}
	return nil
}

// finish waits for a Job or a Pod to end. A failure comes with its log.
func (h hookRunner) finish(ctx context.Context, o *chart.Object, live map[string]any) error {
	waiter := kube.Waiter{Cluster: h.Cluster, Judge: kube.Finished}
	waiter.Follow(ctx, live)
	stop := h.Cluster.KeepLogs(ctx, live)
	err := waiter.Wait(ctx, []kube.Ref{o.Ref}, h.report)
	kept := stop()
	if failure, failed := errors.AsType[*kube.NotReadyError](err); failed {
		logs := h.Cluster.Logs(ctx, live)
		if !kube.Readable(logs) && len(kept) > 0 {
			logs = kept
		}
		failure.Details = append(failure.Details, h.logLines(logs)...)
	}
	if err == nil && slices.Contains(o.Hook.OutputLogPolicies, helmrelease.HookOutputOnSucceeded) {
		for _, line := range h.logLines(h.Cluster.Logs(ctx, live)) {
			h.say(line)
		}
	}
	return err
}

// How much of a hook's log is shown.
const (
	shownLines = 20
	shownWidth = 500
)

// minMasked is the shortest value of a Secret that is masked in a log. Shorter ones would match ordinary text.
const minMasked = 8

// logLines words logs, with the session's secrets and the values of the release's Secrets masked.
func (h hookRunner) logLines(logs []kube.Log) []string {
	var own secret.Masker
	own.Add(secretValues(slices.Concat(h.objects, h.hooks))...)
	var lines []string
	for _, log := range logs {
		subject := fmt.Sprintf("the log of %s, container %s", log.Pod, log.Container)
		switch {
		case log.Err != nil:
			lines = append(lines, fmt.Sprintf("%s, could not be read: %s", subject, firstLine(log.Err.Error())))
		case strings.TrimSpace(log.Text) == "":
			lines = append(lines, subject+", is empty")
		default:
			// Masking comes first, since half of a secret would no longer be recognised.
			lines = append(lines, subject+", ends:")
			lines = append(lines, tail(own.Text(h.Mask(log.Text)))...)
		}
	}
	return lines
}

func secretValues(objects []*chart.Object) []string {
	var values []string
	for _, o := range filter(objects, isSecret) {
		for key := range kube.Map(o.Data, "stringData") {
			values = append(values, kube.Text(o.Data, "stringData", key))
		}
		values = append(values, kube.SecretData(o.Data)...)
	}
	return filter(values, func(value string) bool { return len(value) >= minMasked })
}

// tail returns a log's last lines, without the characters that would steer a terminal.
func tail(text string) []string {
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	lines = lines[max(0, len(lines)-shownLines):]
	for i, line := range lines {
		shown := slices.DeleteFunc([]rune(line), func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
		if len(shown) > shownWidth {
			shown = append(shown[:shownWidth], '…')
		}
		lines[i] = "| " + string(shown)
	}
	return lines
}
