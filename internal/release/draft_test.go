package release

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
	"helm.sh/helm/v4/pkg/release/common"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/chart/generated"
	"github.com/eks-slipway/slipway/internal/kube"
)

// objects is a cluster that holds some objects.
type objects []*chart.Object

func (c objects) Lookup(_ context.Context, ref kube.Ref) ([]map[string]any, error) {
	var found []map[string]any
	for _, o := range c {
		if o.Answers(ref) {
			live := kube.AsStored(o.Copy())
			maps.Copy(kube.Ensure(live, "metadata", "annotations"), map[string]any{nameAnnotation: "r", namespaceAnnotation: "ns"})
			found = append(found, live)
		}
	}
	return found, nil
}

// origin is how the values of a revision came to be.
type origin string

const (
	ownRecord     origin = "our record"
	anotherRecord origin = "Helm's record"
	noRecord      origin = "objects without a record"
)

// succeed returns the revision that follows one, or the first if there is none.
func succeed(t *testing.T, last *Draft, from origin, template string, options ...func(*Install)) *Draft {
	t.Helper()
	in := input(t, map[string]string{"templates/all.yaml": template})
	releases, earlier := &Manager{Kinds: in.Kinds}, &Earlier{}
	install := Install{Input: in, Repeatable: mustRender(t, in, nil), Lookups: objects{}, History: History{Namespace: "ns", Name: "r"}}
	if last != nil {
		install.Lookups = objects(last.All())
	}
	if last != nil && from != noRecord {
		record := newRecord(last.in.Input, last.Rendering, Note{Revision: 1, Generated: generated.Encode(last.Lasting), GeneratedIn: last.generatedIn})
		if record.Version = 1; from == anotherRecord {
			record.Note = nil
		}
		encoded, err := record.encode()
		if err == nil {
			record, err = decodeRecord(bytes.NewReader(encoded))
		}
		if err == nil {
			earlier.Objects, earlier.Hooks, err = releases.Stored(record)
		}
		if err != nil {
			t.Fatal(err)
		}
		earlier.Records, earlier.Good = []*Record{record}, record
		install.History.Revisions = []Revision{{Number: 1, Status: common.StatusDeployed}}
	}
	for _, option := range options {
		option(&install)
	}
	draft, err := releases.Draft(t.Context(), install, earlier)
	if err != nil {
		t.Fatal(err)
	}
	return draft
}

// secretWith returns a template of a Secret with some keys, after some actions.
func secretWith(actions string, keys ...string) string {
	return actions + "\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  " + strings.Join(keys, "\n  ") + "\n"
}

// value returns a key of the first Secret. "key~pattern" returns the pattern's first group in it.
func value(t *testing.T, d *Draft, key string) string {
	t.Helper()
	key, pattern, _ := strings.Cut(key, "~")
	all := d.All()
	data, _ := base64.StdEncoding.DecodeString(kube.Text(kube.AsStored(all[slices.IndexFunc(all, func(o *chart.Object) bool { return o.Kind == "Secret" })].Data), "data", key))
	match := regexp.MustCompile("(?s)" + pattern).FindStringSubmatch(string(data))
	switch {
	case len(data) == 0 || match == nil:
		t.Fatalf("%s holds %q, without %s", key, data, pattern)
	case pattern != "":
		return match[1]
	}
	return string(data)
}

const certificates = `{{ $ca := genCAWithKey "ca" 365 (genPrivateKey "ecdsa") }}{{ $c := genSignedCertWithKey "x" nil (list HOSTS) 365 $ca (genPrivateKey "ecdsa") }}`

func hosts(list string) string { return strings.Replace(certificates, "HOSTS", list, 1) }

func TestAValueBelongsToItsPlace(t *testing.T) {
	const (
		password = `{{ $p := randAlphaNum 16 }}`
		named    = `{{ define "p" }}{{ dig "data" . "" (lookup "v1" "Secret" "ns" "s") | b64dec | default (randAlphaNum 16) }}{{ end }}`
		random   = `{{ randAlphaNum 16 }}`
	)
	pair := []string{`crt: {{ $c.Cert | quote }}`, `key: {{ $c.Key | quote }}`}
	chain := append([]string{`ca: {{ $ca.Cert | quote }}`}, pair...)
	cases := []struct {
		name, before, after string
		// same maps values of the second revision to those of the first, and fresh are unlike any in the first.
		same  map[string]string
		fresh []string
		// recorded is set if only our own record can tell.
		recorded bool
	}{
		{name: "a call before it", before: secretWith("", "b: p"+random), after: secretWith("", "a: p"+random, "b: p"+random), same: map[string]string{"b": "b"}, fresh: []string{"a"}},
		{name: "swapped calls", before: secretWith("", "a: p"+random, "b: p"+random), after: secretWith("", "b: p"+random, "a: p"+random), same: map[string]string{"a": "a", "b": "b"}},
		{name: "another key", before: secretWith("", "a: p"+random), after: secretWith("", "b: p"+random), fresh: []string{"b"}},
		{
			name: "a call that lookup skips", before: secretWith(named, `a: {{ include "p" "a" | quote }}`), after: secretWith(named, `a: {{ include "p" "a" | quote }}`, `b: {{ include "p" "b" | quote }}`),
			same: map[string]string{"a": "a"}, fresh: []string{"b"},
		},
		{name: "another length and function", before: secretWith("", `a: "`+random+`"`), after: secretWith("", "a: {{ randAscii 32 | quote }}"), same: map[string]string{"a": "a"}},
		{
			name: "a URL with another host", before: secretWith(password, `a: "{{ $p }}"`, "url: pg://u:{{ $p }}@one"), after: secretWith(password, `a: "{{ $p }}"`, "url: pg://v:{{ $p }}@two"),
			same: map[string]string{"a": "a", "url~v:(.*)@two": "a"},
		},
		{name: "only a URL", before: secretWith("", "url: pg://u:"+random+"@one"), after: secretWith("", "url: pg://u:"+random+"@two"), same: map[string]string{"url~u:(.*)@two": "url~u:(.*)@"}},
		{
			name: "an escaped URL", before: secretWith("", "url: pg://u:{{ randBytes 61 | urlquery }}@one"), after: secretWith("", "url: pg://u:{{ randBytes 61 | urlquery }}@two"),
			same: map[string]string{"url~u:(.*)@two": "url~u:(.*)@"}, recorded: true,
		},
		{
			name: "escaped JSON", before: secretWith("", `a: {{ dict "p" (randAscii 99) | toJson | quote }}`), after: secretWith("", `a: {{ dict "p" (randAscii 99) "q" 1 | toJson | quote }}`),
			same: map[string]string{`a~"p":(.*),"q":1}$`: `a~"p":(.*)}$`}, recorded: true,
		},
		{
			name: "a new place for it", before: secretWith(password, `a: "{{ $p }}"`), after: secretWith(password, `a: "{{ $p }}"`, `b: "Basic {{ print "u:" $p | b64enc }}"`, `c: "{{ $p }}"`),
			same: map[string]string{"a": "a", "c": "a"},
		},
		{
			name: "encoded in a file", before: secretWith("", `a: "host=one auth={{ print "u:" (randAlphaNum 16) | b64enc }}"`), after: secretWith("", `a: "host=two auth={{ print "u:" (randAlphaNum 16) | b64enc }}"`),
			same: map[string]string{"a~two auth=(.*)": "a~auth=(.*)"},
		},
		{
			name:   "users in one file",
			before: secretWith("", `a: "alice: `+random+`\ncarol: `+random+`\ndan: `+random+`"`), after: secretWith("", `a: "bob: `+random+`\nalice: `+random+`\neve: `+random+`\ndan: `+random+`"`),
			same: map[string]string{`a~alice: (\w+)`: `a~alice: (\w+)`, `a~dan: (\w+)`: `a~dan: (\w+)`}, fresh: []string{`a~bob: (\w+)`, `a~eve: (\w+)`},
		},
		{
			name:   "another user on a line like the others",
			before: secretWith("", `a: "USER bob PASSWORD '`+random+`';\nUSER alice PASSWORD '`+random+`';"`), after: secretWith("", `a: "USER carol PASSWORD '`+random+`';\nUSER bob PASSWORD '`+random+`';"`),
			same: map[string]string{`a~bob PASSWORD '(\w+)`: `a~bob PASSWORD '(\w+)`}, fresh: []string{`a~carol PASSWORD '(\w+)`},
		},
		{
			name:   "users in JSON",
			before: secretWith("", `a: '[{"password":"`+random+`","user":"bob"},{"password":"`+random+`","user":"alice"},{}]'`),
			after:  secretWith("", `a: '[{"password":"`+random+`","user":"alice"},{"password":"`+random+`","user":"carol"},{}]'`),
			same:   map[string]string{`a~(\w+)","user":"alice`: `a~(\w+)","user":"alice`}, fresh: []string{`a~(\w+)","user":"carol`},
		},
		{
			name: "the only user in YAML", before: secretWith("", `a: "- name: bob\n  password: p`+random+`"`), after: secretWith("", `a: "- name: mallory\n  password: p`+random+`"`),
			fresh: []string{`a~password: (\w+)`},
		},
		{
			name:   "sections of a file",
			before: secretWith("", `a: "[bob]\npw=`+random+`\n[alice]\npw=`+random+`"`), after: secretWith("", `a: "[alice]\npw=`+random+`\n[carol]\npw=`+random+`"`),
			same: map[string]string{`a~alice..pw=(\w+)`: `a~alice..pw=(\w+)`}, fresh: []string{`a~carol..pw=(\w+)`},
		},
		{
			name: "a list that grows", before: secretWith("", `a: "`+random+`,`+random+`"`), after: secretWith("", `a: "`+random+`,`+random+`,`+random+`"`),
			same: map[string]string{`a~^(\w+,\w+)`: "a"}, fresh: []string{`a~(\w+)$`}, recorded: true,
		},
		{
			name:   "in lower case beside another",
			before: secretWith("", `a: "level = info\npw = {{ randAlpha 16 | lower }}\ntoken = `+random+`"`), after: secretWith("", `a: "level = debug\npw = {{ randAlpha 16 | lower }}\ntoken = `+random+`"`),
			same: map[string]string{"a~debug(.*)": "a~info(.*)"},
		},
		{
			name: "made of two calls", before: secretWith("", "url: pg://u:{{ randAlpha 1 }}{{ randAlphaNum 15 }}@one"), after: secretWith("", "url: pg://u:{{ randAlpha 1 }}{{ randAlphaNum 15 }}@two"),
			same: map[string]string{"url~u:(.*)@two": "url~u:(.*)@"},
		},
		{
			name: "reworded by a new version", before: secretWith(password, `a: "{{ $p }}"`), after: secretWith(`{{ $p := print "Aa1" (randAlphaNum 16 | lower) }}`, `a: "{{ $p }}"`, "url: pg://u:{{ $p }}@one"),
			same: map[string]string{"a": "a", "url~u:(.*)@": "a"}, recorded: true,
		},
		{
			name:   "a hash of it",
			before: secretWith(`{{ $p := uuidv4 | sha256sum | trunc 20 | upper }}`, `a: "{{ $p }}"`), after: secretWith(`{{ $p := uuidv4 | sha256sum | trunc 20 | upper }}`, `a: "{{ $p }}"`, `url: "x:{{ $p }}"`),
			same: map[string]string{"a": "a", "url~x:(.*)": "a"},
		},
		{name: "changed beyond recognition", before: secretWith("", `a: "{{ randAlphaNum 9 | printf "%x" }}"`), after: secretWith("", `a: "{{ randAlphaNum 9 | printf "%x" }}"`, "b: b"), same: map[string]string{"a": "a"}},
		{
			name:   "short values",
			before: secretWith("", `a: "1 {{ randInt 0 10 }} 2 {{ randNumeric 2 }} 3"`, `b: "{{ randAlpha 1 }}{{ randAlpha 3 }}"`), after: secretWith("", `b: "{{ randAlpha 1 }}{{ randAlpha 3 }}"`, `a: "1 {{ randInt 0 10 }} 2 {{ randNumeric 2 }} 3"`),
			same: map[string]string{"a": "a", "b": "b"},
		},
		{name: "the chart's own word", before: secretWith("", "a: changeme"), after: secretWith("# changeme", `a: "`+random+`"`), fresh: []string{"a"}},
		{name: "a password's hash", before: secretWith("", `a: {{ htpasswd "u" "one" }}`), after: secretWith("", `a: {{ htpasswd "u" "one" }}`, "b: b"), same: map[string]string{"a": "a"}},
		{name: "another password's hash", before: secretWith("", `a: {{ htpasswd "u" "one" }}`), after: secretWith("", `a: {{ htpasswd "u" "two" }}`), fresh: []string{"a"}},
		{name: "encrypted text", before: secretWith("", `a: {{ encryptAES "k" "one" }}`, `b: {{ encryptAES "k" "one" }}`), after: secretWith("", `a: {{ encryptAES "k" "one" }}`, `b: {{ encryptAES "k" "two" }}`), same: map[string]string{"a": "a"}, fresh: []string{"b"}},
		{name: "certificates", before: secretWith(hosts(`"x"`), chain...), after: secretWith(hosts(`"x"`), append(chain, "b: b")...), same: map[string]string{"ca": "ca", "crt": "crt", "key": "key"}},
		{name: "an authority that lands nowhere", before: secretWith(hosts(`"x"`), pair...), after: secretWith(hosts(`"x"`), pair...), same: map[string]string{"crt": "crt", "key": "key"}},
		{
			name: "a certificate inside a file", before: secretWith(hosts(`"x"`), `a: {{ print "v: 1\nca: |" (nindent 4 $ca.Cert) | quote }}`), after: secretWith(hosts(`"x"`), `a: {{ print "v: 2\nca: |" (nindent 4 $ca.Cert) | quote }}`),
			same: map[string]string{"a~v: 2(.*)": "a~v: 1(.*)"},
		},
		{name: "another host", before: secretWith(hosts(`"x"`), chain...), after: secretWith(hosts(`"x" "y"`), chain...), fresh: []string{"crt"}},
		{
			name: "another host under one authority", before: secretWith(`{{ $ca := genCA "ca" 9 }}{{ $c := genSignedCert "x" nil nil 9 $ca }}`, chain...), after: secretWith(`{{ $ca := genCA "ca" 9 }}{{ $c := genSignedCert "y" nil nil 9 $ca }}`, chain...),
			same: map[string]string{"ca": "ca"}, fresh: []string{"crt", "key"}, recorded: true,
		},
		{
			name: "an expired certificate", before: secretWith(strings.ReplaceAll(hosts(`"x"`), "365", "-1"), chain...), after: secretWith(strings.ReplaceAll(hosts(`"x"`), "365", "-1"), chain...),
			fresh: []string{"ca", "crt"},
		},
		{
			name:   "a hook",
			before: strings.Replace(secretWith("", `a: "`+random+`"`), "name: s", "name: s, annotations: {helm.sh/hook: pre-install}", 1), after: secretWith("", `a: "`+random+`"`), same: map[string]string{"a": "a"},
		},
		{
			name:   "a random name",
			before: strings.Replace(secretWith(`{{ $n := randAlphaNum 5 | lower }}`, `a: "`+random+`"`, `n1: "s-{{ $n }}"`), "name: s", "name: s-{{ $n }}", 1),
			after:  strings.Replace(secretWith(`{{ $n := randAlphaNum 5 | lower }}`, `a: "`+random+`"`, `n2: "s-{{ $n }}"`), "name: s", "name: s-{{ $n }}", 1), same: map[string]string{"a": "a", "n2": "n1"},
		},
	}
	for _, c := range cases {
		for _, from := range []origin{ownRecord, anotherRecord, noRecord} {
			if c.recorded && from != ownRecord {
				continue
			}
			t.Run(c.name+" from "+string(from), func(t *testing.T) {
				t.Parallel()
				first := succeed(t, nil, from, c.before)
				second := succeed(t, first, from, c.after)
				for now, was := range c.same {
					if value(t, second, now) != value(t, first, was) {
						t.Errorf("%s is %q, and %s was %q", now, value(t, second, now), was, value(t, first, was))
					}
				}
				before := fmt.Sprint(first.All()[0].Data)
				for _, now := range c.fresh {
					if strings.Contains(before, value(t, second, now)) {
						t.Errorf("%s has the earlier value %q", now, value(t, second, now))
					}
				}
			})
		}
	}
}

func TestAPasswordThatLeavesTheValuesStays(t *testing.T) {
	template := secretWith(`{{ $p := .Values.password | default (print (randAlphaNum 15 | lower) "Aa1!") }}`, `a: {{ $p | quote }}`, `b: "pg://u:{{ $p }}@db"`)
	last := succeed(t, nil, ownRecord, template, func(in *Install) {
		in.Input.Values = map[string]any{"password": "My0wnPassword"}
		in.Repeatable = mustRender(t, in.Input, nil)
	})
	for range 2 {
		last = succeed(t, last, ownRecord, template)
		if a, b := value(t, last, "a"), value(t, last, "b"); a != "My0wnPassword" || b != "pg://u:My0wnPassword@db" {
			t.Fatal(a, b)
		}
	}
}

func TestAnAdoptionWithOtherValuesKeepsAnyPassword(t *testing.T) {
	template := secretWith("", `a: {{ print "host=" .Values.host " password=" (randAscii (.Values.length | default 20 | int)) | quote }}`)
	first := succeed(t, nil, ownRecord, template)
	second := succeed(t, first, anotherRecord, template, func(in *Install) { in.Input.Values = map[string]any{"host": "b", "length": 30.0} })
	if was, is := value(t, first, "a~password=(.*)"), value(t, second, "a~password=(.*)"); was != is {
		t.Errorf("%q became %q", was, is)
	}
}

func TestAListsItemsAreToldApartByTheirUser(t *testing.T) {
	users := func(items ...string) string {
		return "apiVersion: example.com/v1\nkind: Database\nmetadata: {name: d}\nspec:\n  users: [{password: p{{ randAlpha 16 }}, username: " +
			strings.Join(items, "}, {password: p{{ randAlpha 16 }}, username: ") + " }]\n"
	}
	passwords := func(d *Draft) (all []string) {
		for _, user := range kube.Items(d.Objects[0].Data, "spec", "users") {
			all = append(all, kube.Text(user, "password"))
		}
		return all
	}
	first := succeed(t, nil, ownRecord, users("bob", "alice"))
	if was, is := passwords(first), passwords(succeed(t, first, ownRecord, users("alice", "carol"))); is[0] != was[1] || slices.Contains(was, is[1]) {
		t.Errorf("%q became %q", was, is)
	}
	first = succeed(t, nil, ownRecord, users("u{{ randAlpha 9 }}"))
	if second := succeed(t, first, ownRecord, users("u{{ randAlpha 9 }}")); second.Objects[0].Text != first.Objects[0].Text {
		t.Errorf("%s became %s", first.Objects[0].Text, second.Objects[0].Text)
	}
}

func TestAValueThatYAMLWouldMisreadIsDrawnAgain(t *testing.T) {
	// One in 38 of these is a number, so that some of 300 would be.
	for range 300 {
		d := succeed(t, nil, ownRecord, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  id: {{ randAlphaNum 2 }}\n")
		if kube.Text(d.Objects[0].Data, "data", "id") == "" {
			t.Fatal(d.Objects[0].Text)
		}
	}
}

func TestWhatIsMadeOfAValueAgreesWithIt(t *testing.T) {
	const password = `{{ $p := randAlphaNum 16 | sha1sum }}`
	first := succeed(t, nil, ownRecord, secretWith(password, `a: "{{ $p }}"`))
	second := succeed(t, first, anotherRecord, secretWith(password, `a: "{{ $p }}"`, `hash: {{ bcrypt $p }}`))
	if err := bcrypt.CompareHashAndPassword([]byte(value(t, second, "hash")), []byte(value(t, first, "a"))); err != nil {
		t.Error(err)
	}

	// Helm's record lacks the authority's key, so a new certificate needs a new authority.
	template := func(name string) string {
		return secretWith(`{{ $ca := genCA "ca" 9 }}{{ $c := genSignedCert "`+name+`" nil nil 9 $ca }}`, `ca: {{ $ca.Cert | quote }}`, `crt: {{ $c.Cert | quote }}`)
	}
	first = succeed(t, nil, ownRecord, template("x"))
	if second = succeed(t, first, anotherRecord, template("y")); value(t, second, "ca") == value(t, first, "ca") {
		t.Error("the authority was kept without its key")
	}
}

const restarting = `{{ $job := print "migrate-" (randAlphaNum 5 | lower) }}{{ $id := randAlpha 6 }}
apiVersion: v1
kind: ConfigMap
metadata: {name: c}
data: {level: LEVEL}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: d}
spec:
  selector: {matchLabels: {id: "{{ $id }}"}}
  template:
    metadata:
      labels: {id: "{{ $id }}"}
      annotations: {rollme: "{{ randAlphaNum 9 }}", at: "{{ now }}", revision: "r{{ .Release.Revision }}"}
    spec:
      containers:
      - name: c
        args: [--wait-for, {{ $job }}]
        env:
        - {name: LEVEL, value: "{{ print "a\n" (randAlphaNum 9) | sha256sum }}"}
        - {name: TOKEN, value: "{{ uuidv4 }}"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: {{ $job }}, labels: {job: {{ $job }}}}
spec: {template: {spec: {containers: [{name: c, image: IMAGE}]}}}
`

func TestRandomnessThatOnlyRestartsIsFreshAtEachRevision(t *testing.T) {
	template := func(level, image string) string {
		return strings.NewReplacer("level: LEVEL", "level: "+level, "IMAGE", image).Replace(restarting)
	}
	changed := func(a, b *Draft) string {
		var names []string
		for i, o := range a.Objects {
			for _, path := range chart.Differing(o, b.Objects[i]) {
				names = append(names, strings.Join(path[max(0, len(path)-2):], "."))
			}
		}
		return strings.Join(names, " ")
	}
	const all = "annotations.at annotations.revision annotations.rollme args.1 0.value labels.job metadata.name"
	handover := func(in *Install) { in.Handover = true }
	first := succeed(t, nil, ownRecord, template("info", "one"))
	for _, c := range []struct {
		name string
		next *Draft
		want string
	}{
		{"an upgrade", succeed(t, first, ownRecord, template("info", "one")), all},
		{"an adoption", succeed(t, first, anotherRecord, template("info", "one"), handover), ""},
		{"an adoption with another configuration", succeed(t, first, anotherRecord, template("debug", "one"), handover), "data.level " + all},
		{"an adoption with another Job", succeed(t, first, anotherRecord, template("info", "two"), handover), all + " 0.image"},
	} {
		if got := changed(first, c.next); got != c.want {
			t.Errorf("%s changes %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRegenerateMakesNewValuesEvenIfTheChartLooksThemUp(t *testing.T) {
	template := secretWith(`{{ $s := lookup "v1" "Secret" "ns" "s" }}{{ if and .Release.IsUpgrade (not $s) }}{{ fail "give the password" }}{{ end }}`,
		`a: {{ dig "data" "a" "" $s | b64dec | default (randAlphaNum 16) | quote }}`, `b: {{ randAlphaNum 16 | quote }}`)
	first := succeed(t, nil, ownRecord, template)
	deleted := succeed(t, first, ownRecord, template, func(in *Install) { in.Lookups = objects{} })
	renewed := succeed(t, first, ownRecord, template, func(in *Install) { in.Regenerate = true })
	for _, key := range []string{"a", "b"} {
		if was := value(t, first, key); value(t, deleted, key) != was || value(t, renewed, key) == was {
			t.Errorf("%s was %s, came back as %s and was regenerated as %s", key, was, value(t, deleted, key), value(t, renewed, key))
		}
	}
}
