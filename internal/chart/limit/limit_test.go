package limit

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

const file = "c/templates/a.yaml"

// withHelm renders one template, which can read a few values and a file.
func withHelm(ctx context.Context, text []byte, functions template.FuncMap) (string, error) {
	c := &chart.Chart{
		Metadata:  &chart.Metadata{Name: "c"},
		Templates: []*common.File{{Name: "templates/a.yaml", Data: text}},
		Files:     []*common.File{{Name: "small", Data: []byte("a\nb\n")}, {Name: "large", Data: make([]byte, 4<<20)}},
	}
	values := common.Values{
		"self": "{{ tpl .Values.self . }}", "text": "{{- range .Values.list }} {{ . -}} {{ end }}",
		"list": []any{1.0, "two", nil}, "map": map[string]any{"a": map[string]any{"b": true}}, "null": nil,
	}
	files, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(ctx, c, common.Values{"Values": values})
	return files[file], err
}

// withLimits is withHelm under a meter, which prepare may wind forward or add functions for.
func withLimits(ctx context.Context, text string, prepare func(*Meter, template.FuncMap)) (string, error) {
	return Run(ctx, func(m *Meter) (string, error) {
		functions := m.Guarded(sprig.TxtFuncMap())
		maps.Copy(functions, m.Marks())
		prepare(m, functions)
		out, err := withHelm(ctx, m.Mark(file, []byte(text)), functions)
		m.Output(file, out)
		return out, err
	})
}

func fresh(*Meter, template.FuncMap) {}

func expectStop(t *testing.T, text string, prepare func(*Meter, template.FuncMap), reason string) {
	t.Helper()
	_, err := withLimits(t.Context(), text, prepare)
	if stopped, ok := errors.AsType[*Error](err); !ok || *stopped != (Error{file, reason}) {
		t.Errorf("%.200s\ngives %.200v\nwant %s", text, err, reason)
	}
}

func TestLoopsAreStopped(t *testing.T) {
	nearTheEnd := func(m *Meter, _ template.FuncMap) { m.steps = maxSteps - 30_000 }
	for _, text := range []string{
		`{{ range 9000000000000 }}{{ end }}`,
		`{{range(9000000000000)}}{{continue}}{{end}}`,
		`{{ $l := until 1000 }}{{ range $l }}{{ range $l }}{{ range $l }}{{ end }}{{ end }}{{ end }}`,
		`{{ if false }}{{ else if true }}{{ range $i := 9000000000000 -}} {{- end }}{{ end }}`,
		`{{ tpl "{{ range 9000000000000 }}{{ end }}" . }}`,
		`{{ $t := print "{" "{ range 9000000000000 }}{" "{ end }}" }}{{ . | tpl (print $t) }}`,
		`{{ define "f" }}{{ if . }}{{ template "f" (rest .) }}{{ template "f" (rest .) }}{{ end }}{{ end }}{{ template "f" (until 60) }}`,
		`{{ range 5000 }}{{ $_ := bcrypt "a" }}{{ end }}`,
		`{{ uniq (until 400000) }}`,
		`{{ regexMatch (repeat 10000 "a?") (repeat 1000000 "a") }}`,
	} {
		expectStop(t, text, nearTheEnd, tooManySteps())
	}
}

func TestRecursionIsStopped(t *testing.T) {
	for _, text := range []string{
		`{{ tpl .Values.self . }}`,
		`{{ define "f" }}{{ include "f" . }}{{ end }}{{ include "f" . }}`,
		`{{ define "f" }}{{ template "g" }}{{ end }}{{ define "g" }}{{ template "f" }}{{ end }}{{ template "f" }}`,
		`{{ block "f" . }}{{ template "f" }}{{ end }}`,
		`{{ include .Template.Name . }}`,
		`{{ tpl "{{ define \"f\" }}{{ template \"f\" }}{{ end }}{{ template \"f\" }}" . }}`,
		`{{ define "f" }}` + strings.Repeat(`{{ if 1 }}`, 500) + `{{ template "f" }}` + strings.Repeat(`{{ end }}`, 501) + `{{ template "f" }}`,
		strings.Repeat(`{{ if 1 }}`, 30_000),
	} {
		expectStop(t, text, fresh, tooDeep())
	}
}

func TestLargeValuesAreNotMade(t *testing.T) {
	for _, text := range []string{
		`until 2000000000`, `until -2000000000`, `untilStep 0 2000000000 2`, `untilStep 0 9223372036854775807 9223372036854775806`,
		`seq 2000000000`, `seq 5 2000000000`, `seq 0 -1 -2000000000`,
		`repeat 2000000000 "x"`, `repeat 9223372036854775807 "xxx"`, `indent 2000000000 "x"`, `repeat 100000 "\n" | nindent 100000`,
		`printf (repeat 100 "%1000000[1]d") 1`, `printf "%1000000d" (until 1000)`, `printf (repeat 100 "%[1]*[1]d") 1000000`,
		`printf (repeat 10000 "%[1]s") (repeat 100000 "x")`,
		`randAlphaNum 2000000000`, `randBytes 2000000000`, `randAscii 2000000000`,
		`replace "" $s $s`, `regexReplaceAll "x" $s $s`, `mustRegexReplaceAllLiteral "" $s $s`, `regexReplaceAll ".*" $s (repeat 1000 "$0")`,
		`join $s (until 100000)`, `wrapWith 1 $s $s`, `split "" (repeat 10 $s)`, `splitList "" (repeat 100 $s)`,
		`range 40 }}{{ $s = print $s $s }}{{ end`, `range 40 }}{{ $s = cat $s $s }}{{ end`, `range 40 }}{{ $s = printf "%s%s" $s $s }}{{ end`,
		`$l := list 1 }}{{ range 40 }}{{ $l = concat $l $l }}{{ end`,
		`print "- &a " $s (repeat 1000 "\n- *a") | fromYamlArray`,
	} {
		expectStop(t, `{{ $s := repeat 100000 "x" }}{{ `+text+` }}`, fresh, tooLarge())
	}
}

func TestValuesWithoutEndAreNotGoneThrough(t *testing.T) {
	const (
		circle  = `{{ $d := dict }}{{ $_ := set $d "a" $d }}`
		merged  = `{{ $d := dict }}{{ $_ := merge $d (dict "a" $d) }}`
		doubled = `{{ $d := dict }}{{ range 60 }}{{ $d = dict "a" $d "b" $d }}{{ end }}`
	)
	for _, use := range []string{
		`$d`, `list $d`, `toYaml $d`, `$d | toYaml`, `toYamlPretty $d`, `mustToJson $d`, `toPrettyJson $d`, `toToml $d`,
		`print $d`, `printf "%v" $d`, `quote $d`, `toString $d`, `html $d`, `int $d`, `join "" (list $d)`, `dict $d 1`,
		`deepCopy $d`, `eq $d $d`, `$d | ne (dict)`, `merge $d $d`, `mergeOverwrite (dict) $d $d`, `tpl "{{ .d }}" (dict "d" $d)`,
		`$_ := set .Values "d" $d }}{{ .Values`, `$_ := set .Values "d" $d }}{{ .Values.YAML`,
	} {
		for _, value := range []string{circle, merged} {
			expectStop(t, value+"{{ "+use+" }}", fresh, tooManyItems())
		}
	}
	for _, use := range []string{`$d`, `toYaml $d`, `toJson $d`, `print $d`, `deepCopy $d`, `merge $d $d`} {
		if _, err := withLimits(t.Context(), doubled+"{{ "+use+" }}", fresh); !errors.As(err, new(*Error)) {
			t.Errorf("%s gives %.200v", use, err)
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	nearTheEnd := func(m *Meter, _ template.FuncMap) { m.printed = maxPrinted - 1<<20 }
	text := strings.Repeat("x", 10_000)
	for _, body := range []string{
		text, `{{ $s }}`, `{{ if true }}` + text + `{{ end }}`, `{{ if false }}{{ else }}` + text + `{{ end }}`,
		`{{ template "text" }}`, `{{ template "blank" }}`, `{{ $_ := include "text" . }}`, `{{ $.Files.Get "large" }}`,
		`{{ include "text" . }}`, `{{ tpl $s $ }}`, `{{ tpl "{{ . }}" $s }}`, `{{ $s | quote }}`, `{{ nindent 2 $s }}`,
	} {
		start := `{{ define "text" }}` + text + `{{ end }}{{ define "blank" }}` + strings.Repeat(" ", 10_000) + `{{ end }}{{ $s := repeat 10000 "x" }}`
		expectStop(t, start+`{{ range 1000 }}`+body+`{{ end }}`, nearTheEnd, tooMuchPrinted())
	}
}

func TestMemoryIsBounded(t *testing.T) {
	for _, text := range []string{
		`{{ $d := dict }}{{ range $i := 1000 }}{{ $_ := set $d (print $i) (repeat 4000000 "x") }}{{ end }}`,
		`{{ $l := list }}{{ range 1000 }}{{ $l = append $l ($.Files.Get "large") }}{{ end }}`,
		`{{ repeat 2000000 "- a\n" }}`,
		`{{ repeat 2000000 "- a\n" | fromYamlArray | len }}`,
	} {
		expectStop(t, text, fresh, tooMuchMemory())
	}
}

func TestGarbageDoesNotCount(t *testing.T) {
	out, err := withLimits(t.Context(), `{{ $s := "" }}{{ range 100 }}{{ $s = repeat 4000000 "x" }}{{ end }}{{ len $s }}`, fresh)
	if out != "4000000" || err != nil {
		t.Error(out, err)
	}
}

func TestProcessorTimeIsBounded(t *testing.T) {
	after := func(used time.Duration) func(*Meter, template.FuncMap) {
		return func(m *Meter, _ template.FuncMap) {
			m.started -= used
			m.due.Store(true)
		}
	}
	expectStop(t, "text", after(2*maxTime), tooSlow())

	ctx := Share(t.Context())
	if _, err := withLimits(ctx, "text", after(2*sharedTime)); err != nil {
		t.Errorf("a slow render gives %v", err)
	}
	if _, err := withLimits(ctx, "text", after(2*maxTime)); err == nil {
		t.Error("it was not stopped")
	}
	if _, err := withLimits(ctx, "text", after(0)); err != nil {
		t.Errorf("a quick render after a stopped one gives %v", err)
	}
	if _, err := withLimits(ctx, "text", after(2*sharedTime)); err == nil || !strings.Contains(err.Error(), tooSlowAfterAnother()) {
		t.Errorf("a slow render after a stopped one gives %v", err)
	}
	long := func(m *Meter, _ template.FuncMap) {
		m.steps = sharedSteps
		m.due.Store(true)
	}
	if _, err := withLimits(ctx, "text", long); err == nil || !strings.Contains(err.Error(), tooSlowAfterAnother()) {
		t.Errorf("a long render after a stopped one gives %v", err)
	}
}

func TestLargeRendersTakeTurns(t *testing.T) {
	ctx := Share(t.Context())
	var running atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			beside, err := Run(ctx, func(m *Meter) (int32, error) {
				m.reserve(sharedMemory + 1)
				defer running.Add(-1)
				count := running.Add(1)
				runtime.Gosched()
				return count - 1, nil
			})
			if beside != 0 || err != nil {
				t.Errorf("it ran beside %d others: %v", beside, err)
			}
		})
	}
	group.Wait()
	if left := sharedBy(ctx).memory.Load(); left != 0 {
		t.Errorf("%d bytes were not given back", left)
	}
}

func TestCancellingEndsTheRender(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	_, err := Run(ctx, func(m *Meter) (string, error) {
		defer func() { ended <- m.err }()
		functions := m.Marks()
		functions["cancel"] = func() string { cancel(); return "" }
		return withHelm(ctx, m.Mark(file, []byte(`{{ cancel }}{{ range 9000000000000 }}{{ end }}`)), functions)
	})
	if cause := <-ended; !errors.Is(err, context.Canceled) || !errors.Is(cause, context.Canceled) {
		t.Errorf("the call gives %v, and the render ends with %v", err, cause)
	}
}

// FuzzMarksChangeNothing holds that a template prints the same with marks as under Helm alone, or fails under both.
func FuzzMarksChangeNothing(f *testing.F) {
	for _, text := range []string{
		"", "text {", " a \n{{- 1 -}} \n b {{-3}} {{ 1.5}}{{ 'x' }}{{ '\\'' }}{", "{{/* }} {{ range */}} a {{- /* b */ -}} c",
		"{{ \"}} \\\" {{\" }}{{ `}}\\` }}{{ print\n1\n2 |\n quote }}{{ 1 | }}",
		"{{ .Values.missing }} {{ .Values.null }} {{ .Values.list }} {{ .Values.map }} {{ .Capabilities }} {{ .Chart.Name }}",
		"{{ range $i, $v := .Values.list -}} \n {{ $i }} {{ $v }} {{- else -}} none {{- end }} {{ range list }} a {{ else }} b {{ end }}",
		"{{range$i:=5}}{{if(eq $i 1)}}{{continue}}{{else if eq $i 3}}{{break}}{{else}}{{$i}}{{end}}{{end}}",
		"{{ with.Values.null }}a{{ else with $m := .Values.map }}{{ $m.a }}{{ end }}{{ $x := 1 }}{{ $x = 2 }}{{ ($y := $x) }}",
		`{{ define "a" -}} x {{- include "b" . -}} y {{- end }}{{ define "b" }} {{ . }} {{ end }}{{ define "b" }} {{/* blank */}} {{ end }}{{ template"a" 1 }}`,
		`{{ block "a" .Values.map | toJson -}} {{ . }} {{- end -}} z {{ template "a" }}`,
		`{{ tpl .Values.text . }}{{ . | tpl (print .Values.text) | quote }}{{ tpl "" . }}{{ tpl "{{ define \"z\" }}z{{ end }}" . }}`,
		`{{ toYaml .Values.missing }}{{ .Values.null | toYaml }}{{ toJson nil }}{{ (toYaml .Values.map | fromYaml).a.b }}{{ toToml .Values.map }}`,
		`{{ fromJson "{\"a\": 1}" }}{{ "[1]" | fromJsonArray }}{{ mustFromJson "2" }}{{ fromYaml "a: &a [1]\nb: *a" }}`,
		`{{ eq .Values.missing .Values.null }}{{ eq .Values.map nil }}{{ 1 | eq (len "a") }}{{ eq 1 2 3 1 }}{{ ne .Values.self .Values.text }}`,
		`{{ .Files.Get "small" }}{{ "small" | .Files.Lines }}{{ range .Files.Lines "small" }}{{ . }}{{ end }}{{ (.Files.Glob "s*").AsConfig | indent 2 }}`,
		`{{ .Values.YAML }}{{ $v := .Values }}{{ $v.YAML | len }}{{ (dict "a" (dict "YAML" 1)).a.YAML }}{{ with .Values }}{{ .YAML }}{{ end }}{{ .Values.map.YAML }}`,
		`{{ $_ := set . "root" . }}{{ .root.root.Chart.Name }}{{ (merge (dict "a" 1) .).a }}{{ len (list . .) }}{{ (default . .root).Chart.Name }}`,
		`{{ printf "%5d %-3s %.2f %% %[1]d %*d" 1 "a" 1.5 }}{{ println nil 1 }}{{ quote nil }}{{ cat }}{{ seq 3 }}{{ untilStep 5 0 -2 }}{{ dict "a" }}`,
		`{{ and false (fail "no") }}{{ define "f" }}{{ if . }}{{ include "f" (rest .) }}{{ end }}{{ end }}{{ include "f" (until 900) }}`,
		`{{ }}`, `{{ end }}`, `{{ if 1 }}`, `{{ "a }}`, `{{ (1 }}`, `{{ 1) }}`, `{{ tpl }}`, `{{ nil }}`, `{{ define`, `{{ env "HOME" }}`, `{{ repeat -1 "a" }}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := withLimits(t.Context(), text, fresh)
		if errors.As(err, new(*Error)) {
			t.Fatalf("it was stopped: %v", err)
		}
		want, wantErr := withHelm(t.Context(), []byte(text), nil)
		if got != want || (err == nil) != (wantErr == nil) {
			t.Errorf("%s\ngives %q, %v\nwant  %q, %v", mark(text).result(""), got, err, want, wantErr)
		}
	})
}
