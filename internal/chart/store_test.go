package chart

import "testing"

func TestChooseVersion(t *testing.T) {
	for _, tc := range []struct {
		versions    []string
		asked, want string
	}{
		{[]string{"1.2.4", "v1.2.3"}, "1.2.3", "v1.2.3"},
		{[]string{"1.2.3+a0", "v1.2.3"}, "1.2.3", "v1.2.3"},
		{[]string{"1.2.3+afips0", "1.2.3+a1", "1.2.3+a0"}, "1.2.3", "1.2.3+a0"},
		{[]string{"1.2.3+a1", "1.2.3+a0"}, "v1.2.3+a1", "1.2.3+a1"},
		{[]string{"1.2.3", "1.2.3+a0"}, "1.2.3+a1", ""},
		{[]string{"1.2.30+a0", "1.2.3-rc.1+a0"}, "1.2.3", ""},
		{nil, "1.2.3", ""},
	} {
		if got := chooseVersion(tc.versions, tc.asked); got != tc.want {
			t.Errorf("%s among %v: got %q, want %q", tc.asked, tc.versions, got, tc.want)
		}
	}
}
