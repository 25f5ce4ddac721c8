package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

const (
	// webhookLag is how long an API server gets to notice a webhook. It gives no sign when it has.
	webhookLag = 500 * time.Millisecond
	// noWaitTimeout is how long a release that does not wait for its pods waits for its own webhook.
	noWaitTimeout = 10 * time.Second
)

// intercepted reports whether a webhook among objects has a rule for the API group of one that goes after it.
func intercepted(objects []*chart.Object) bool {
	var groups []string
	for _, o := range filter(objects, (*chart.Object).IsWebhook) {
		for _, webhook := range kube.Items(o.Data, "webhooks") {
			for _, rule := range kube.Items(webhook, "rules") {
				groups = append(groups, kube.Texts(rule, "apiGroups")...)
			}
		}
	}
	return slices.ContainsFunc(objects, func(o *chart.Object) bool {
		return late(o) && (slices.Contains(groups, o.Group()) || slices.Contains(groups, "*"))
	})
}

// admit applies the objects that were held back, once the webhook that they wait for answers.
// One that is new in this revision may need these very objects, or a later hook, in order to start.
// So after half the timeout they go past it, as they would have before it existed, and admit returns them.
func (a applier) admit(ctx context.Context, next revision, held []*chart.Object) (unchecked []*chart.Object, err error) {
	timeout := next.Timeout / 2
	if next.Wait == WaitNone {
		timeout = min(timeout, noWaitTimeout)
	}
	brief, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	refusal := a.applyAll(brief, held)
	if refusal == nil || brief.Err() == nil || ctx.Err() != nil {
		return nil, refusal
	}
	webhooks, err := a.newWebhooks(next)
	if err != nil {
		return nil, err
	}
	silent := slices.IndexFunc(webhooks, func(o *chart.Object) bool { return kube.FailedCalling(refusal, o.Data) })
	if silent < 0 {
		return nil, a.applyAll(ctx, held)
	}
	a.say(fmt.Sprintf("%s does not answer yet, so the release's own objects go in without it.", webhooks[silent].Ref))
	return held, a.bypass(ctx, webhooks, held)
}

// newWebhooks returns the webhook configurations that the last good revision did not have.
func (a applier) newWebhooks(next revision) ([]*chart.Object, error) {
	webhooks := filter(next.objects, func(o *chart.Object) bool {
		_, taken := next.Note.Taken[o.ID()]
		return o.IsWebhook() && !taken
	})
	if next.earlier.Good == nil {
		return webhooks, nil
	}
	known, _, err := a.Stored(next.earlier.Good)
	return chart.Without(webhooks, known), err
}

// bypass applies objects while some webhooks let through what they cannot be asked about.
func (a applier) bypass(ctx context.Context, webhooks, objects []*chart.Object) error {
	a.fresh = false
	lenient := a
	lenient.amend = func(want map[string]any) {
		for _, webhook := range kube.Items(want, "webhooks") {
			webhook["failurePolicy"] = "Ignore"
		}
	}
	err := lenient.applyAll(ctx, webhooks)
	if err == nil {
		err = a.applyAll(ctx, objects)
	}
	// The chart's own policy comes back even if the run is interrupted.
	detached, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return errors.Join(err, a.applyAll(detached, webhooks))
}

// resubmit shows a webhook the objects that went past it, if it answers by now.
func (a applier) resubmit(ctx context.Context, objects []*chart.Object) error {
	a.fresh = false
	for _, batch := range inBatches(objects) {
		if _, err := a.tryApply(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}
