package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eks-slipway/slipway/plan"
)

func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestChanges(t *testing.T) {
	conf, minified := numbered(300, "setting_%d: on\n"), "{"+numbered(300, `"key%d":true,`)+`"end":1}`
	blob := strings.Repeat("a", 500)
	for _, c := range []struct{ name, from, to, want string }{
		{"far into a text", conf, strings.NewReplacer("_70: on", "_70: off", "setting_299: on\n", "").Replace(conf), `
~ f:
    setting_67: on
    setting_68: on
    setting_69: on
-   setting_70: on
+   setting_70: off
    setting_71: on
    setting_72: on
    setting_73: on
    ...
    setting_296: on
    setting_297: on
    setting_298: on
-   setting_299: on
`},
		{"changes that share their context", "a\nb\nc\n", "A\nb\nC\n", "~ f:\n-   a\n+   A\n    b\n-   c\n+   C\n"},
		{"a new text", "", "a\nb\n", "+ f:\n+   a\n+   b\n"},
		{"one long line", minified, strings.Replace(minified, `"key150":true`, `"key150":null`, 1), `
~ f:
-   …ue,"key148":true,"key149":true,"key150":true,"key151":true,"key152":true,"key153":tr…
+   …ue,"key148":true,"key149":true,"key150":null,"key151":true,"key152":true,"key153":tr…
`},
		{"one long word", blob + "x" + blob, blob + "é" + blob,
			"~ f:\n-   …" + blob[:40] + "x" + blob[:40] + "…\n+   …" + blob[:40] + "é" + blob[:40] + "…\n"},
		{"a long line in a text", blob + "\n" + blob + "x\n", blob + "\n" + blob + "y\n",
			"~ f:\n    " + blob[:200] + "…\n-   …" + blob[:40] + "x\n+   …" + blob[:40] + "y\n"},
		{"a trailing space", "a b", "a b ", `~ f: "a b" -> "a b "` + "\n"},
		{"a no-break space", "a b", "a\u00a0b", `~ f: "a b" -> "a\u00a0b"` + "\n"},
		{"white space in a text", "a\n  b\n", "a\n\tb \n", "~ f:\n    a\n-   ··b\n+   \\tb·\n    (only white space differs)\n"},
		{"line endings", "a\n", "a\r\n", "~ f:\n-   a\n+   a\\r\n    (only white space differs)\n"},
		{"the last line break goes", "a\nb\n", "a\nb", "~ f:\n-   (the last line break)\n"},
		{"a last line break comes", "a", "a\n", "~ f:\n+   (a last line break)\n"},
		{"a secret", "(secret)", "(secret)", "~ f: (secret) -> (secret)\n"},
		{"a secret in a text", "a\npw=(secret)\n", "a\npw=(secret)\n", "~ f:\n    (a masked value changes)\n~   pw=(secret)\n"},
		{"a secret in a long line", blob + "(secret)", blob + "(secret)", "~ f:\n    (a masked value changes)\n~   …" + blob[:40] + "(secret)\n"},
		{"a JSON list", `["a","b","c"]`, `["a","c",{"d":1}]`, "- f[]: \"b\"\n+ f[]: {\"d\":1}\n  (and 2 unchanged items)\n"},
		{"a comma list", "10.0.0.0/8, 192.0.2.0/24", "10.0.0.0/8, 172.16.0.0/12, 192.0.2.0/24", "+ f[]: 172.16.0.0/12\n  (and 2 unchanged items)\n"},
		{"a list in another order", "a,b,c", "b,c,a", "- f[]: a\n+ f[]: a\n  (only the order changes)\n"},
		{"a short list", "m5.large", "m5.large, m6i.large", "~ f: m5.large -> m5.large, m6i.large\n"},
		{"a sentence", "Hello, dear world, bye", "Hello, dear moon, bye", "~ f: Hello, dear world, bye -> Hello, dear moon, bye\n"},
		{"a long new list", "", strings.Repeat("ec2:DescribeInstances, ", 9) + "iam:PassRole", `
+ f:
+   ec2:DescribeInstances, ec2:DescribeInstances, ec2:DescribeInstances, ec2:DescribeInstances,
+   ec2:DescribeInstances, ec2:DescribeInstances, ec2:DescribeInstances, ec2:DescribeInstances,
+   ec2:DescribeInstances, iam:PassRole
`},
	} {
		t.Run(c.name, func(t *testing.T) {
			equal(t, Text{}.Changes([]plan.Change{{Field: "f", From: c.from, To: c.to}}), c.want)
		})
	}
	equal(t, Text{}.Changes([]plan.Change{{Object: "Job a/b-x7", To: "batch/v1", Generated: true}}), "+ Job a/b-x7 (generated, so the run's may differ)\n")
}

func TestAlignTurnsOneIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	items := func(kinds int) []string {
		all := make([]string, random.IntN(400))
		for i := range all {
			all[i] = fmt.Sprint(random.IntN(kinds))
		}
		return all
	}
	for kinds := 1; kinds < 600; kinds += 3 {
		a, b := items(kinds), items(kinds)
		var got []string
		done := 0
		for _, d := range align(a, b) {
			got = slices.Concat(got, a[done:d.Start], b[d.ReplStart:d.ReplEnd])
			done = d.End
		}
		if !slices.Equal(append(got, a[done:]...), b) {
			t.Fatalf("the differences do not lead from %v to %v", a, b)
		}
	}
}

func TestAMegabyteIsQuick(t *testing.T) {
	text, line := numbered(40000, "setting_number_%d: on\n"), numbered(60000, `"key%d":true,`)
	alike := strings.Repeat(strings.Repeat("a: 1\n", 500)+"b: 1\n", 400)
	for _, c := range []struct {
		name, from, to string
		added          int
	}{
		{"scattered", text, strings.ReplaceAll(text, "00: on", "00: off"), 399},
		{"all of it", text, strings.ReplaceAll(text, "on\n", "off\n"), 40000},
		{"one line", line, strings.ReplaceAll(line, `00":true`, `00":false`), 599},
		{"no line is unique", alike, strings.ReplaceAll(alike, "b: 1", "b: 2"), 400},
	} {
		start := time.Now()
		added := strings.Count(Text{}.Changes([]plan.Change{{Field: "f", From: c.from, To: c.to}}), "\n+ ")
		if took := time.Since(start); added != c.added || took > 10*time.Second {
			t.Errorf("%s: %d added lines in %v, want %d", c.name, added, took, c.added)
		}
	}
}
