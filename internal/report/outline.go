package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/plan"
)

// outline is a plan in the order in which every format shows it.
type outline struct {
	*plan.Plan
	// Effects and Deletions are the summary's. MoreEffects are those of new steps that would crowd out the rest.
	Effects, MoreEffects, Deletions []fact
	Sections                        []section
}

// fact is something that the summary says of a step, or of several.
type fact struct {
	Subject string
	Texts   []string
}

// section is the changes to one part of a blueprint. Name is that of an add-on or a team.
type section struct {
	Kind, Name string
	Entries    []entry

	rank int
}

// entry is a step that changes something.
type entry struct {
	plan.Step
	// Lines are its effects and differences.
	Lines []diffLine
}

// Limits from which a summary would be no summary any more.
const (
	maxNewEffects    = 10
	maxDeletionLines = 15
)

func newOutline(p *plan.Plan) outline {
	o := outline{Plan: p, Sections: sections(changing(p))}
	o.Effects, o.MoreEffects = effects(o.Sections)
	o.Deletions = deletions(o.Sections)
	return o
}

// Title is the section's heading.
func (s section) Title() string { return strings.TrimSpace(s.Kind + " " + s.Name) }

// Counts counts the section's steps.
func (s section) Counts() string {
	var steps []plan.Step
	for _, e := range s.Entries {
		steps = append(steps, e.Step)
	}
	return Counts(steps)
}

// OnlyCreates reports whether the section leaves all that exists as it is.
func (s section) OnlyCreates() bool {
	return !slices.ContainsFunc(s.Entries, func(e entry) bool { return e.Action != plan.Create })
}

func sectionOf(s plan.Step) section {
	switch {
	case s.Group == plan.GroupNetwork:
		return section{rank: 0, Kind: "Network"}
	case s.Group == plan.GroupNodes:
		return section{rank: 2, Kind: "Nodes"}
	case s.Group == plan.GroupTeam && s.Addon == "":
		return section{rank: 4, Kind: "Teams"}
	case s.Group == plan.GroupTeam:
		return section{rank: 4, Kind: "Team", Name: OneLine(strings.TrimPrefix(s.Addon, "team-"))}
	case s.Group != plan.GroupCluster && s.Addon != "":
		return section{rank: 3, Kind: "Add-on", Name: OneLine(s.Addon)}
	case s.Group == plan.GroupAddon:
		return section{rank: 3, Kind: "Add-ons"}
	}
	return section{rank: 1, Kind: "Cluster"}
}

// sections groups steps. Within a group they keep their order, but that the deletions come last.
func sections(steps []plan.Step) []section {
	order := func(a, b section) int { return cmp.Or(a.rank-b.rank, strings.Compare(a.Name, b.Name)) }
	var all []section
	for _, deleting := range []bool{false, true} {
		for _, s := range steps {
			if deleting != (s.Action == plan.Delete) {
				continue
			}
			own := sectionOf(s)
			i, found := slices.BinarySearchFunc(all, own, order)
			if !found {
				all = slices.Insert(all, i, own)
			}
			all[i].Entries = append(all[i].Entries, entry{s, append(effectLines(s), diffLines(s.Changes)...)})
		}
	}
	return all
}

func effectLines(s plan.Step) []diffLine {
	var lines []diffLine
	for _, effect := range s.Effects {
		lines = append(lines, diffLine{"!", 0, OneLine(effect)})
	}
	return lines
}

// brief returns an entry's lines with the objects of a new add-on only counted.
func (e entry) brief() []diffLine {
	if e.Action != plan.Create || e.Group == plan.GroupTeam {
		return e.Lines
	}
	rest := slices.DeleteFunc(slices.Clone(e.Changes), func(c plan.Change) bool { return wholeObject(c, "+") })
	left := len(e.Changes) - len(rest)
	if left == 0 {
		return e.Lines
	}
	return slices.Concat(effectLines(e.Step), []diffLine{remark(0, Count(left, "new object"))}, diffLines(rest))
}

// effects lists first what happens to that which exists, and who becomes an admin. Of the other effects of new steps, only the first few join those.
func effects(sections []section) (shown, more []fact) {
	var added []fact
	for _, s := range sections {
		for _, e := range s.Entries {
			switch f := (fact{e.ID, e.Effects}); {
			case len(e.Effects) == 0:
			case e.Action == plan.Create && !slices.ContainsFunc(e.Effects, grantsAll):
				added = append(added, f)
			default:
				shown = append(shown, f)
			}
		}
	}
	for i := range added {
		if countTexts(added[:i+1]) > maxNewEffects {
			return append(shown, added[:i]...), added[i:]
		}
	}
	return append(shown, added...), nil
}

// grantsAll reports whether an effect lets someone do anything in the cluster.
func grantsAll(effect string) bool {
	return strings.Contains(effect, "gains the role cluster-admin") || strings.Contains(effect, "gains admin access")
}

func countTexts(facts []fact) int {
	n := 0
	for _, f := range facts {
		n += len(f.Texts)
	}
	return n
}

// deletions lists each step that deletes, and each object that another step deletes.
// Where many steps go, as in a teardown, each section's are only named.
func deletions(sections []section) []fact {
	var steps, grouped, inside []fact
	for _, s := range sections {
		var ids []string
		for _, e := range s.Entries {
			objects := deletedObjects(e.Step)
			if e.Action == plan.Delete {
				ids = append(ids, OneLine(e.ID))
				steps = append(steps, fact{e.ID, []string{withObjects(Reason(e.Step), objects)}})
				continue
			}
			if e.Basis.Recreates {
				objects = append(objects, "it is deleted and made again")
			}
			if len(objects) > 0 {
				inside = append(inside, fact{e.ID, objects})
			}
		}
		if len(ids) > 0 {
			grouped = append(grouped, fact{s.Title(), Wrap(strings.Join(ids, ", "), pageWidth-idWidth)})
		}
	}
	if len(steps) > maxDeletionLines {
		return append(grouped, inside...)
	}
	return append(steps, inside...)
}

func deletedObjects(s plan.Step) []string {
	var objects []string
	for _, c := range s.Changes {
		if wholeObject(c, "-") {
			objects = append(objects, c.Object)
		}
	}
	return objects
}

func withObjects(reason string, objects []string) string {
	if len(objects) == 0 {
		return reason
	}
	return reason + " (" + Count(len(objects), "object") + ")"
}

// atRisk returns the objects of a hazard that its message does not name.
func atRisk(h plan.Hazard) []string {
	message := " " + strings.NewReplacer(", ", " ", ". ", " ", "; ", " ", ": ", " ").Replace(OneLine(h.Message)+" ")
	return slices.DeleteFunc(slices.Clone(h.Objects), func(object string) bool { return strings.Contains(message, " "+object+" ") })
}

// HazardKinds returns the kinds of some hazards, as --allow takes them.
func HazardKinds(hazards []plan.Hazard) string {
	var kinds []string
	for _, h := range hazards {
		if !slices.Contains(kinds, string(h.Kind)) {
			kinds = append(kinds, string(h.Kind))
		}
	}
	return OneLine(strings.Join(kinds, ","))
}
