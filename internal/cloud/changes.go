package cloud

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/plan"
)

// printable is what prints as its value. A pointer would print, and so compare, as its address.
type printable interface {
	~string | ~int | ~bool | []string
}

func show[T printable](value T) string {
	if list, ok := any(value).([]string); ok {
		return strings.Join(sortedSet(list), ", ")
	}
	return fmt.Sprint(value)
}

// changed returns a change if the two print differently. Lists are compared as sets.
func changed[T printable](field string, from, to T) []plan.Change {
	if a, b := show(from), show(to); a != b {
		return []plan.Change{{Field: field, From: a, To: b}}
	}
	return nil
}

// added describes a field of a new resource, unless it prints as nothing.
func added[T printable](field string, value T) []plan.Change { return changed(field, "", show(value)) }

// addedIf describes a switch that is off by default.
func addedIf(field string, on bool) []plan.Change {
	if on {
		return added(field, true)
	}
	return nil
}

// changedItems compares two sets item by item, so that a long one is not printed twice.
func changedItems(field string, from, to []string) (changes []plan.Change) {
	if len(from) == 1 && len(to) == 1 {
		return changed(field, from, to)
	}
	for _, item := range except(from, to) {
		changes = append(changes, plan.Change{Field: field, From: item})
	}
	for _, item := range except(to, from) {
		changes = append(changes, plan.Change{Field: field, To: item})
	}
	return changes
}

// changedKeys compares two maps key by key.
func changedKeys(field string, from, to tags) (changes []plan.Change) {
	for _, key := range from.with(to).keys() {
		old, had := from[key]
		next, has := to[key]
		if had != has || old != next {
			changes = append(changes, plan.Change{Field: field + "." + key, From: old, To: next})
		}
	}
	return changes
}

// except returns, in order, the items that are not among others.
func except(items, others []string) []string {
	return slices.DeleteFunc(sortedSet(items), func(item string) bool { return slices.Contains(others, item) })
}

// changesTo returns the changes of a field, and of those under it.
func changesTo(changes []plan.Change, field string) []plan.Change {
	matching, _ := split(changes, func(c plan.Change) bool { return c.Field == field || strings.HasPrefix(c.Field, field+".") })
	return matching
}

// touches reports whether a field, or one under it, changes.
func touches(changes []plan.Change, field string) bool { return len(changesTo(changes, field)) > 0 }

// itemsOf returns what a field loses and gains.
func itemsOf(changes []plan.Change, field string) (lost, gained []string) {
	for _, c := range changesTo(changes, field) {
		if c.From != "" {
			lost = append(lost, c.From)
		}
		if c.To != "" {
			gained = append(gained, c.To)
		}
	}
	return lost, gained
}
