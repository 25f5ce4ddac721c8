package report

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// align returns the stretches in which two sequences differ. The library's search gives up after some
// hundred edits, so it is given only the gaps between the items that each side has exactly once.
func align(a, b []string) []lcs.Diff {
	var diffs []lcs.Diff
	i, j := 0, 0
	for _, next := range append(anchors(a, b), match{len(a), len(b)}) {
		diffs = search(diffs, a, b, lcs.Diff{Start: i, End: next.a, ReplStart: j, ReplEnd: next.b})
		i, j = next.a+1, next.b+1
	}
	return diffs
}

// search appends the differences within a gap. What the library leaves unresolved is searched again.
func search(diffs []lcs.Diff, a, b []string, gap lcs.Diff) []lcs.Diff {
	from, to := a[gap.Start:gap.End], b[gap.ReplStart:gap.ReplEnd]
	switch {
	case slices.Equal(from, to):
		return diffs
	case len(from) == 0 || len(to) == 0 || len(from)+len(to) == 2:
		return append(diffs, gap)
	}
	for _, d := range lcs.DiffLines(from, to) {
		part := lcs.Diff{Start: gap.Start + d.Start, End: gap.Start + d.End, ReplStart: gap.ReplStart + d.ReplStart, ReplEnd: gap.ReplStart + d.ReplEnd}
		if part == gap {
			return append(diffs, gap)
		}
		diffs = search(diffs, a, b, part)
	}
	return diffs
}

// match is where an item stands in each sequence.
type match struct{ a, b int }

// anchors returns the longest run of items that each side has once, and in the same order, as a patience diff does.
func anchors(a, b []string) []match {
	inA, inB := onlyPlaces(a), onlyPlaces(b)
	var unique []match
	for i, item := range a {
		if j, found := inB[item]; found && j >= 0 && inA[item] >= 0 {
			unique = append(unique, match{i, j})
		}
	}
	// ends[n] is the last item of the best run of n+1, and before links each item to the one before it.
	var ends []int
	before := make([]int, len(unique))
	for i, m := range unique {
		n := sort.Search(len(ends), func(n int) bool { return unique[ends[n]].b > m.b })
		if n > 0 {
			before[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, 0)
		}
		ends[n] = i
	}
	if len(ends) == 0 {
		return nil
	}
	run := make([]match, len(ends))
	for n, i := len(ends)-1, ends[len(ends)-1]; n >= 0; n, i = n-1, before[i] {
		run[n] = unique[i]
	}
	return run
}

// onlyPlaces returns each item's index, or -1 for one that is repeated.
func onlyPlaces(items []string) map[string]int {
	places := map[string]int{}
	for i, item := range items {
		if _, seen := places[item]; seen {
			places[item] = -1
		} else {
			places[item] = i
		}
	}
	return places
}
