package differential_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// compare returns a line for each place where two trees differ. A whole branch that one lacks is one line.
func compare(at string, helms, ours any) []string {
	if left, isCourse := helms.([]string); isCourse {
		helms, ours = whereTheyPart(left, ours.([]string))
	}
	left, leftIsMap := helms.(map[string]any)
	right, rightIsMap := ours.(map[string]any)
	if !leftIsMap || !rightIsMap {
		if encode(helms) == encode(ours) {
			return nil
		}
		return []string{fmt.Sprintf("%s: %s | %s", strings.TrimSpace(at), show(helms), show(ours))}
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(left)), maps.Keys(right))
	var lines []string
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		lines = append(lines, compare(at+" "+key, branch(left, key), branch(right, key))...)
	}
	return lines
}

// branch tells a key that is null from one that is missing.
func branch(tree map[string]any, key string) any {
	value, set := tree[key]
	if set && value == nil {
		return "null"
	}
	return value
}

// whereTheyPart returns two lists without the beginning and the end that they share.
func whereTheyPart(a, b []string) (string, string) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return cmp.Or(strings.Join(a, " "), "nothing"), cmp.Or(strings.Join(b, " "), "nothing")
}

func encode(v any) string {
	// The trees come from JSON.
	text, _ := json.Marshal(v)
	return string(text)
}

func show(v any) string {
	switch v.(type) {
	case nil:
		return "absent"
	case map[string]any:
		return "present"
	}
	return strings.Trim(encode(v), `"`)
}

func TestOnlyNamedDifferencesPass(t *testing.T) {
	lines := compare("",
		map[string]any{"same": []any{1}, "writes": []string{"a", "b", "c", "d"}, "live": map[string]any{"a": map[string]any{"b": "x"}, "c": map[string]any{}}},
		map[string]any{"same": []any{1}, "writes": []string{"a", "c", "b", "d"}, "live": map[string]any{"a": map[string]any{"b": "y"}}},
	)
	stale := difference{"stale", `live a b: x`}
	unexplained, unseen := judge(lines, []difference{{"named", `live c: present \| absent`}, stale})
	if !slices.Equal(unexplained, []string{"live a b: x | y", "writes: b c | c b"}) || !slices.Equal(unseen, []difference{stale}) {
		t.Errorf("of %q, got %q and %v", lines, unexplained, unseen)
	}
}
