package approval

import (
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/plan"
)

func step(text string, changes ...plan.Change) plan.Step {
	action, id, _ := strings.Cut(text, " ")
	return plan.Step{ID: id, Action: plan.Action(action), Changes: changes}
}

func with(s plan.Step, basis plan.Basis) plan.Step {
	s.Basis = basis
	return s
}

func failedAt(revision int) plan.Basis { return plan.Basis{Resumes: true, Revision: revision} }

func planOf(steps ...plan.Step) *plan.Plan { return &plan.Plan{Steps: steps} }

func field(object, name, from, to string) plan.Change {
	return plan.Change{Object: object, Field: name, From: from, To: to}
}

func generated(c plan.Change) plan.Change {
	c.Generated = true
	return c
}

func TestCovers(t *testing.T) {
	var (
		colour   = field("ConfigMap a/b", "data.colour", "red", "blue")
		size     = field("ConfigMap a/b", "data.size", "1", "2")
		other    = field("ConfigMap a/c", "data.size", "1", "2")
		added    = field("ConfigMap a/b", "", "", "v1")
		pruned   = field("Service a/b", "", "v1", "")
		password = field("Secret a/b", "data.password", "(secret)", "(secret)")
		tag      = field("", "tags.team", "a", "b")
		rolled   = field("", "launchTemplate.version", "1", "2")
		resumes  = plan.Basis{Resumes: true}
		one, two = plan.Basis{Digest: "1"}, plan.Basis{Digest: "2"}
	)
	for name, c := range map[string]struct {
		approved, next *plan.Plan
		want           bool
	}{
		"the same":                  {planOf(step("create a")), planOf(step("create a")), true},
		"partly done since":         {planOf(step("create a"), step("delete b")), planOf(step("none a"), step("delete b")), true},
		"half made since":           {planOf(step("create a")), planOf(step("update a", tag)), true},
		"nothing needs no approval": {planOf(), planOf(step("none a")), true},
		"another step":              {planOf(step("create a")), planOf(step("create a"), step("update b")), false},
		"a step that was to rest":   {planOf(step("none a")), planOf(step("update a")), false},
		"deleted since":             {planOf(step("update a")), planOf(step("create a")), false},
		"now a deletion":            {planOf(step("none a")), planOf(step("delete a")), false},
		"a deletion for an update":  {planOf(step("update a")), planOf(step("delete a")), false},
		"now someone else's":        {planOf(step("create a")), planOf(step("adopt a")), false},

		"fewer changes":            {planOf(step("update a", colour, size)), planOf(step("update a", size)), true},
		"one more field":           {planOf(step("update a", colour)), planOf(step("update a", colour, size)), false},
		"it now prunes":            {planOf(step("update a", colour)), planOf(step("update a", colour, pruned)), false},
		"it now rolls every node":  {planOf(step("update a", tag)), planOf(step("update a", tag, rolled)), false},
		"from another value":       {planOf(step("update a", size)), planOf(step("update a", field("ConfigMap a/b", "data.size", "9", "2"))), false},
		"to another value":         {planOf(step("update a", size)), planOf(step("update a", field("ConfigMap a/b", "data.size", "1", "3"))), false},
		"another masked value":     {planOf(with(step("update a", password), one)), planOf(with(step("update a", password), two)), false},
		"a new object's contents":  {planOf(with(step("create a", added), one)), planOf(with(step("create a", added), two)), false},
		"drift since it was made":  {planOf(step("create a", added)), planOf(step("update a", colour)), false},
		"only new objects are due": {planOf(step("update a", other, added)), planOf(step("create a", added)), true},
		"another AWS edit dropped": {planOf(with(step("update a", tag), one)), planOf(with(step("update a", tag), two)), true},

		"a random value":       {planOf(step("update a", size)), planOf(step("update a", generated(field("ConfigMap a/b", "data.size", "1", "7")))), true},
		"a random name":        {planOf(step("update a", generated(field("Job a/x", "", "", "v1")))), planOf(step("update a", generated(field("Job a/y", "", "", "v1")))), true},
		"an unlisted random":   {planOf(step("update a", colour)), planOf(step("update a", generated(size))), false},
		"a failed try's Job":   {planOf(step("update a", generated(field("Job a/x", "", "", "v1")))), planOf(with(step("update a", field("Job a/y", "", "v1", "")), resumes)), true},
		"resumed":              {planOf(step("create a", added)), planOf(with(step("update a", colour), resumes)), true},
		"resumed, with drift":  {planOf(step("update a", colour)), planOf(with(step("update a", other), resumes)), false},
		"resumed, and prunes":  {planOf(step("update a", colour)), planOf(with(step("update a", pruned), resumes)), false},
		"it had failed before": {planOf(with(step("update a", colour), failedAt(2))), planOf(with(step("update a", size), failedAt(2))), false},
		"and has failed again": {planOf(with(step("update a", colour), failedAt(2))), planOf(with(step("update a", size), failedAt(3))), true},
		"known at its turn":    {planOf(with(step("update a"), plan.Basis{Provisional: true})), planOf(step("update a", colour)), true},
		"but never a deletion": {planOf(with(step("update a"), plan.Basis{Provisional: true})), planOf(step("update a", pruned)), false},

		"not to be seen yet": {planOf(step("none a")), planOf(with(step("create a", added), plan.Basis{Unseen: true})), true},
		"approved unseen":    {planOf(with(step("create a", added), plan.Basis{Unseen: true})), planOf(step("update a", added)), false},

		"ids for placeholders":          {planOf(step("update a", field("", "subnets", "s-2", "(new subnet/a), s-2"))), planOf(step("update a", field("", "subnets", "s-2", "s-2, s-9"))), true},
		"and one id too many":           {planOf(step("update a", field("", "subnets", "", "(new subnet/a)"))), planOf(step("update a", field("", "subnets", "", "s-2, s-9"))), false},
		"killed while it recreates":     {planOf(with(step("update a", tag), plan.Basis{Recreates: true})), planOf(step("create a", rolled)), true},
		"recreated with other settings": {planOf(with(step("update a", tag), plan.Basis{Recreates: true, Digest: "1"})), planOf(with(step("update a", rolled), two)), false},
		"a newer default version":       {planOf(step("create a", field("", "version", "", "v1"))), planOf(step("create a", field("", "version", "", "v2"))), false},
		"a group that failed":           {planOf(step("create a")), planOf(with(step("delete a/old"), plan.Basis{PartOf: "a"})), true},
		"a group that was there":        {planOf(step("update a")), planOf(with(step("delete a/old"), plan.Basis{PartOf: "a"})), false},
		"another resource's id":         {planOf(with(step("delete aws/a"), one)), planOf(with(step("delete aws/a"), two)), false},
		"the same id of a subnet":       {planOf(with(step("delete aws/tag"), one)), planOf(with(step("delete aws/subnet"), one)), false},
		"a removal is renamed":          {planOf(with(step("delete release/a/b", pruned), one)), planOf(with(step("delete addon/b", pruned), one)), true},
	} {
		if got := Covers(c.approved, c.next); got != c.want {
			t.Errorf("%s: got %v: %+v", name, got, Excess(c.approved, c.next))
		}
	}
}

func TestHazardsAreCoveredByTheirObjects(t *testing.T) {
	hazard := func(kind plan.HazardKind, objects ...string) *plan.Plan {
		return &plan.Plan{Hazards: []plan.Hazard{{Kind: kind, Message: strings.Join(objects, " "), Objects: objects}}}
	}
	approved := hazard(plan.Outage, "a", "b")
	if !Covers(approved, hazard(plan.Outage, "b", "a passing job")) || Covers(approved, hazard(plan.Outage, "c")) || Covers(approved, hazard(plan.Removal, "a", "b")) {
		t.Error("only a hazard of the same kind, and to some of the same objects, is covered")
	}
}
