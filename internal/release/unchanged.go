package release

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/chart/generated"
	"github.com/eks-slipway/slipway/internal/kube"
)

// timeShift changes every part of a date and a time.
const timeShift = 400*24*time.Hour + 13*time.Hour + time.Minute + 1111111111*time.Nanosecond

// avoidRestarts keeps what a chart renders anew for every revision: the time, the revision's number, and the randomness in pod
// annotations and Job names. It leaves them new if a configuration or a Job changes, since that is what they are for.
func (d *Draft) avoidRestarts(ctx context.Context) error {
	live := d.Live
	live.Revision, live.Now = live.Revision+1, live.Now.Add(timeShift)
	live.Random = live.Random.Shifting(d.Drawn, d.landings.Fleeting())
	variant, err := d.render(ctx, live)
	if err != nil {
		return err
	}
	fresh := *d.Rendering
	d.Objects, d.Hooks = copies(d.Objects), copies(d.Hooks)
	// A chart that looks up its password had none to find at first, so its pods' checksum is of another random one.
	if err := d.carry(ctx, d.unrestricted, generated.PodFields); err != nil {
		return err
	}
	if err := d.carry(ctx, generated.Pairs(d.asRendered, rawObjects(variant)), generated.AllFields); err != nil {
		return err
	}
	changed, err := kube.Each(ctx, d.Objects, d.reconfigures)
	if slices.Contains(changed, true) {
		d.Rendering = &fresh
	}
	return err
}

// reconfigures reports whether an object is a Secret, a ConfigMap or a Job that differs from the one which has its name.
func (d *Draft) reconfigures(ctx context.Context, o *chart.Object) (bool, error) {
	if !holdsValues(o.Ref) && !o.Is("batch", "Job") {
		return false, nil
	}
	old, err := d.predecessor(ctx, o.Ref)
	if err != nil || old == nil {
		return false, err
	}
	if o.Is("batch", "Job") {
		return len(kube.Lacks(old, map[string]any{"spec": o.Data["spec"]})) > 0, nil
	}
	old, next := kube.AsStored(old), kube.AsStored(o.Data)
	return slices.ContainsFunc([]string{"data", "binaryData"}, func(key string) bool {
		// A controller may fill an empty Secret.
		return len(kube.Map(next, key)) > 0 && !reflect.DeepEqual(kube.Map(old, key), kube.Map(next, key))
	}), nil
}

// SameInputs reports whether the deployed revision is the last, and has the chart's version, values and crds/ folders.
func (e *Earlier) SameInputs(in Install) bool {
	if e.Good == nil || e.Good != e.Last() || e.Good.Note == nil {
		return false
	}
	// The values are maps, lists and scalars, which always encode.
	defaults := in.Input.Chart.Defaults()
	was, _ := json.Marshal(chart.WithoutIdleNulls(e.Good.Config, defaults))
	is, _ := json.Marshal(chart.WithoutIdleNulls(in.Input.Values, defaults))
	// The first release did not note the CRDs.
	sameCRDs := e.Good.Note.Format == 1 && e.Good.Note.CRDs == nil || slices.Equal(e.Good.Note.CRDs, in.Note.CRDs)
	return (bytes.Equal(was, is) || len(e.Good.Config)+len(in.Input.Values) == 0) &&
		e.Good.Chart.Metadata.Version == in.Input.Chart.Metadata.Version && sameCRDs
}

// Unchanged reports whether the chart would render the deployed revision again, but for what it renders anew each time.
func (r *Manager) Unchanged(ctx context.Context, in Install, earlier *Earlier) (*Draft, bool) {
	in.Handover = true
	// The revision may have been an install, which a chart can tell from an upgrade.
	asInstall := *earlier
	asInstall.Good = nil
	for _, before := range []*Earlier{earlier, &asInstall} {
		// The render for a new revision reports a failure.
		d, err := r.Draft(ctx, in, before)
		if err == nil && d.repeats() {
			return d, true
		}
		if !chart.Mentions(in.Input.Chart.Chart, ".IsInstall") && !chart.Mentions(in.Input.Chart.Chart, ".IsUpgrade") {
			break
		}
	}
	return nil, false
}

func (d *Draft) repeats() bool {
	stored := d.earlier.rendered()
	for _, o := range slices.Concat(d.Objects, d.Hooks) {
		old := find(stored, o.ID())
		if old == nil || !bytes.Equal(old.JSON, o.JSON) && !reflect.DeepEqual(kube.AsStored(old.Copy()), kube.AsStored(o.Copy())) {
			return false
		}
	}
	return len(chart.Without(d.earlier.Objects, slices.Concat(d.Objects, d.Omitted(d.earlier.Objects)))) == 0
}
