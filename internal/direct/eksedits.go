package direct

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/kube"
)

const (
	eksManager    = "eks"
	replicasField = "spec.replicas"
	templateField = "spec.template."
)

// handEdit is one field of an EKS add-on's object that someone has changed, added or removed. Without a field, the object is gone.
// From is the live value, and To is EKS's where that is known.
type handEdit struct {
	Ref kube.Ref
	kube.Difference
	// Manager is empty for a removal, which leaves no name.
	Manager string
	// Overwritten is set if the field was EKS's, so that an update resets it.
	Overwritten bool
}

func (e handEdit) inTemplate() bool { return strings.HasPrefix(e.Field, templateField) }

func (e handEdit) mark() string { return cloud.EditMark(e.Ref.ID(), e.Field, fmt.Sprint(e.From)) }

func (e handEdit) String() string {
	if e.Manager == "" {
		return cmp.Or(e.Field, "the object") + " (removed)"
	}
	return e.Field + " (by " + e.Manager + ")"
}

// automation matches the field managers of EKS, Slipway, controllers and autoscalers. People's tools have too many names to list.
var automation = regexp.MustCompile(`(?i)^(eks|slipway|helm|keda|vpa|karpenter|kyverno|reloader|pod_nanny|kube-apiserver|kubelet|before-first-apply)\b|` +
	`controller|operator|scaler|injector|(^|-)manager$`)

func byHand(manager string) bool { return !automation.MatchString(manager) }

// bookkeeping matches the annotations that kubectl keeps for itself, such as that of a rollout restart.
var bookkeeping = regexp.MustCompile(`\["(kubectl\.kubernetes\.io/(restartedAt|last-applied-configuration)|kubernetes\.io/change-cause|deployment\.kubernetes\.io/revision)"\]$`)

// eksObject is a live object of an EKS add-on. Whoever changes a field takes it from EKS, and it then looks like one that they added.
// What tells the two apart is what EKS still holds around it, and a workload's earlier pod templates.
type eksObject struct {
	ref  kube.Ref
	live map[string]any
	eks  kube.Managed
	// hands are the entries of people's tools, and automated those of all else.
	hands, automated []kube.Managed
	// templates are the earlier ones that may be as EKS last applied it, each under spec.template.
	templates []map[string]any
}

// newEKSObject sorts an object's managers. What was written before its add-on was created belongs to the copy that the cluster came with.
func newEKSObject(live map[string]any, revisions []map[string]any, created time.Time) eksObject {
	o := eksObject{ref: kube.RefOf(live), live: live, eks: kube.Managed{Fields: fieldpath.NewSet()}}
	for _, m := range kube.ManagedFields(live) {
		switch {
		case m.Manager == eksManager && m.Applied:
			o.eks = m
		case !byHand(m.Manager):
			o.automated = append(o.automated, m)
		case m.Time.IsZero() || !m.Time.Before(created.Truncate(time.Second)):
			o.hands = append(o.hands, m)
		}
	}
	o.templates = o.eksTemplates(revisions)
	return o
}

// controllerLag is how long after EKS's apply a controller may take to make its revision.
const controllerLag = 10 * time.Second

// eksTemplates returns the revisions that EKS's last apply may have led to: they are old enough, and agree with all that it still holds.
func (o eksObject) eksTemplates(revisions []map[string]any) []map[string]any {
	revisions = slices.DeleteFunc(slices.Clone(revisions), func(r map[string]any) bool {
		return !slices.ContainsFunc(kube.Items(r, "metadata", "ownerReferences"), func(owner map[string]any) bool { return owner["uid"] == kube.UID(o.live) })
	})
	slices.SortStableFunc(revisions, func(a, b map[string]any) int { return createdAt(a).Compare(createdAt(b)) })
	var templates []map[string]any
	latest := o.eks.Time.Add(controllerLag)
	for _, r := range revisions {
		template, created := templateOf(r), createdAt(r)
		if created.After(latest) || !o.agrees(template) {
			continue
		}
		templates = append(templates, template)
		// One apply makes one revision, and times are in whole seconds.
		if !created.Before(o.eks.Time) {
			latest = created
		}
	}
	return templates
}

func createdAt(live map[string]any) time.Time {
	created, _ := time.Parse(time.RFC3339, kube.Text(live, "metadata", "creationTimestamp")) // The server sets it.
	return created
}

// templateOf returns the pod template of a workload or one of its revisions, as an object with nothing else.
func templateOf(object map[string]any) map[string]any {
	if data := kube.Map(object, "data"); data != nil {
		object = data
	}
	template := kube.Map(object, "spec", "template")
	return map[string]any{"spec": map[string]any{"template": map[string]any{"metadata": template["metadata"], "spec": template["spec"]}}}
}

func (o eksObject) agrees(template map[string]any) bool {
	return !slices.ContainsFunc(o.eks.Leaves(), func(path fieldpath.Path) bool {
		live := kube.FieldAt(o.live, path)
		// Others may have filled a map that EKS applied empty.
		_, isMap := live.(map[string]any)
		return !isMap && strings.HasPrefix(kube.FieldName(path), templateField) && !reflect.DeepEqual(live, kube.FieldAt(template, path))
	})
}

// scaledBy reports whether a person has set a Deployment's size. A scale to zero leaves the field with no manager at all.
func (o eksObject) scaledBy() (manager string, scaled bool) {
	path := fieldpath.MakePathOrDie("spec", "replicas")
	if !o.ref.Is("apps", "Deployment") || o.heldRightly(path) {
		return "", false
	}
	if i := slices.IndexFunc(o.hands, func(m kube.Managed) bool { return m.Fields.Has(path) }); i >= 0 {
		return o.hands[i].Manager, true
	}
	return "", kube.Number(o.live, "spec", "replicas") == 0
}

func (o eksObject) heldRightly(path fieldpath.Path) bool {
	return o.eks.Within(path) || slices.ContainsFunc(o.automated, func(m kube.Managed) bool { return m.Fields.Has(path) })
}

// edits returns the object's hand edits by field, but for that of its size.
func (o eksObject) edits() []handEdit {
	edits := o.removals()
	for _, hand := range o.hands {
		for _, path := range hand.Leaves() {
			field, live := kube.FieldName(path), kube.FieldAt(o.live, path)
			if field == replicasField || bookkeeping.MatchString(field) || isListKey(path) || isHollow(live) || o.heldRightly(path) {
				continue
			}
			if verdict, was := o.judge(hand, path); verdict != restored {
				difference := kube.Difference{Field: field, From: live, To: was}
				edits = append(edits, handEdit{Ref: o.ref, Difference: difference, Manager: hand.Manager, Overwritten: verdict == taken})
			}
		}
	}
	slices.SortStableFunc(edits, func(a, b handEdit) int { return strings.Compare(a.Field, b.Field) })
	return slices.CompactFunc(edits, func(a, b handEdit) bool { return a.Field == b.Field })
}

// isListKey reports whether a field only names the item that it is in.
func isListKey(path fieldpath.Path) bool {
	if len(path) < 2 || path[len(path)-2].Key == nil {
		return false
	}
	return slices.ContainsFunc(*path[len(path)-2].Key, func(key value.Field) bool { return key.Name == lastName(path) })
}

// isHollow reports whether a value is absent or an empty map, which is what a manager keeps of one whose keys have gone.
func isHollow(live any) bool {
	fields, isMap := live.(map[string]any)
	return live == nil || isMap && len(fields) == 0
}

func lastName(path fieldpath.Path) string {
	if name := path[len(path)-1].FieldName; name != nil {
		return *name
	}
	return ""
}

// origin says how a person came to hold a field.
type origin int

const (
	// added is also the verdict where nothing shows that the field was EKS's.
	added origin = iota
	taken
	// restored is a field that has EKS's value again.
	restored
)

// judge returns the origin of a field that a person holds, and EKS's value if that is known.
func (o eksObject) judge(hand kube.Managed, path fieldpath.Path) (verdict origin, was any) {
	field, parent := kube.FieldName(path), path[:len(path)-1]
	outlastedEKS := !hand.Time.IsZero() && hand.Time.Before(o.eks.Time)
	wasEKS := false
	switch {
	case outlastedEKS || o.insideAddition(path):
	case strings.HasPrefix(field, templateField) && len(o.templates) > 0:
		return o.judgeByTemplates(path)
	case strings.HasPrefix(field, templateField):
		wasEKS = slices.Contains([]string{"image", "value"}, lastName(path))
	case strings.HasPrefix(field, "metadata."):
		wasEKS = !hand.Applied && o.holdsWholeMap(hand, parent)
	case strings.HasPrefix(field, "data"):
		wasEKS = o.holdsWholeMap(hand, parent)
	default:
		wasEKS = len(parent) > 1 && o.eks.Within(parent) || slices.Contains([]string{"rules", "spec.selector", "spec.maxUnavailable"}, field)
	}
	if wasEKS {
		return taken, nil
	}
	return added, nil
}

// insideAddition reports whether a field is in a map or an item that someone other than EKS made.
func (o eksObject) insideAddition(path fieldpath.Path) bool {
	for n := 1; n < len(path); n++ {
		made := slices.ContainsFunc(slices.Concat(o.hands, o.automated), func(m kube.Managed) bool { return m.Fields.Has(path[:n]) })
		if made && !o.eks.Within(path[:n]) {
			return true
		}
	}
	return false
}

// holdsWholeMap reports whether a person holds every key of a map. Unless they made the map, one of these was there before.
func (o eksObject) holdsWholeMap(hand kube.Managed, path fieldpath.Path) bool {
	keys, _ := kube.FieldAt(o.live, path).(map[string]any)
	for key := range keys {
		if !hand.Fields.Has(append(path.Copy(), fieldpath.PathElement{FieldName: &key})) {
			return false
		}
	}
	return len(keys) > 0 && !o.eks.Within(path)
}

// serverDefault matches the fields that are in every pod template, whether or not EKS sets them.
var serverDefault = regexp.MustCompile(`^(imagePullPolicy|terminationMessage(Path|Policy)|terminationGracePeriodSeconds|dnsPolicy|schedulerName|serviceAccount)$`)

func (o eksObject) judgeByTemplates(path fieldpath.Path) (verdict origin, was any) {
	var others []any
	verdict = restored
	for _, template := range o.templates {
		earlier := kube.FieldAt(template, path)
		same := func(other any) bool { return reflect.DeepEqual(other, earlier) }
		switch {
		case earlier == nil:
			verdict = added
		case !same(kube.FieldAt(o.live, path)) && !slices.ContainsFunc(others, same):
			others = append(others, earlier)
		}
	}
	switch {
	case len(others) == 0:
		return verdict, nil
	case serverDefault.MatchString(lastName(path)):
		return added, nil
	case len(others) > 1:
		return taken, nil
	}
	return taken, others[0]
}

// removals returns the fields that the pod template lacks, though every revision that may be EKS's has them.
func (o eksObject) removals() []handEdit {
	var edits []handEdit
	lacking := map[string]int{}
	for _, template := range o.templates {
		for _, d := range kube.Diff(templateOf(o.live), template) {
			if d.From != nil || isHollow(d.To) || bookkeeping.MatchString(d.Field) || d.Field == templateField+"metadata.labels.pod-template-hash" {
				continue
			}
			lacking[d.Field]++
			if lacking[d.Field] == len(o.templates) {
				edits = append(edits, handEdit{Ref: o.ref, Difference: d, Overwritten: true})
			}
		}
	}
	return edits
}
