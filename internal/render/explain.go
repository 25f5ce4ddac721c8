package render

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/secret"
)

var (
	templateFile  = regexp.MustCompile(`[\w.-]+/(?:charts/[\w.-]+/)*templates/[\w./-]*\w`)
	schemaProblem = regexp.MustCompile(`^\s*- at '([^']*)': (.*)`)
	unknownKey    = regexp.MustCompile(`^additional properties '([^']*)'`)
)

// slowRender is how long a failed render may have taken to be tried again. A longer one has most likely met a limit.
const slowRender = 5 * time.Second

// Explain turns a failed render into findings.
func (u *Unit) Explain(err error) diag.Findings {
	if schema, ok := errors.AsType[*chart.SchemaError](err); ok {
		return u.schemaFindings(schema.Error())
	}
	return diag.Findings{u.renderError(err, secret.MaskWords(err.Error(), u.Secrets))}
}

// explain is Explain for a render that can be repeated. Of its error it shows only what the chart also says of decoys.
func (r *Renderer) explain(ctx context.Context, u *Unit, live *chart.Live, err error, took time.Duration) diag.Findings {
	_, refusedBySchema := errors.AsType[*chart.SchemaError](err)
	if len(u.Secrets) == 0 || refusedBySchema || took > slowRender || ctx.Err() != nil {
		return u.Explain(err)
	}
	var message string
	accepted := false
	for _, decoy := range []secret.Decoy{secret.Lookalike, secret.Neutral} {
		_, other := r.Parser.Render(ctx, withDecoys(u.Input, u.Secrets, decoy), live)
		switch {
		case other == nil:
			accepted = true
		case other.Error() == err.Error():
			message = err.Error()
		case message == "":
			message = secret.MaskMessage(err.Error(), other.Error(), u.Secrets, decoy)
		}
	}
	f := u.renderError(err, cmp.Or(message, "its message is not shown, since it may quote a secret"))
	if accepted {
		f = f.WithFix(`it renders with other values for its secrets, so change those or the chart; "slipway render --show-secrets" gives the whole message`)
	}
	return diag.Findings{f}
}

func (u *Unit) renderError(err error, message string) diag.Finding {
	f := u.Errorf(diag.RenderError, "the chart does not render: %s", strings.Join(strings.Fields(message), " ")).
		WithFix(`correct the values ("slipway values %s" shows them) or the chart`, u.Key)
	f.ChartFile = templateFile.FindString(err.Error())
	if file, ok := errors.AsType[*chart.FileError](err); ok {
		f.ChartFile = file.File
	}
	return f
}

// schemaFindings reads Helm's report, which names each chart and then lists its problems by JSON pointer.
func (u *Unit) schemaFindings(report string) diag.Findings {
	var findings diag.Findings
	var prefix []string
	top := u.Input.Chart.Name()
	for line := range strings.Lines(report) {
		problem := schemaProblem.FindStringSubmatch(line)
		if name, isChart := strings.CutSuffix(strings.TrimSpace(line), ":"); problem == nil && isChart {
			if prefix = nil; name != top {
				prefix = []string{name}
			}
		}
		if problem == nil || strings.HasSuffix(problem[2], " failed") {
			continue
		}
		path := slices.Clone(prefix)
		for _, token := range strings.Split(problem[1], "/")[1:] {
			path = append(path, strings.NewReplacer("~1", "/", "~0", "~").Replace(token))
		}
		f := u.Errorf(diag.InvalidValue, "the chart's schema refuses %s: %s", cmp.Or(strings.Join(path, "."), "the values"), secret.MaskWords(problem[2], u.Secrets)).
			WithFix("correct the value; the chart's values.schema.json says what it takes")
		if key := unknownKey.FindStringSubmatch(problem[2]); key != nil {
			path = append(path, key[1])
		}
		f.ChartFile, f.Position = top+"/values.schema.json", u.PositionOf(path...)
		findings = append(findings, f)
	}
	if len(findings) == 0 {
		findings = append(findings, u.Errorf(diag.InvalidValue, "the chart's schema cannot be applied: %s", strings.TrimSpace(report)).
			WithFix("correct the chart's values.schema.json"))
	}
	return findings
}

// PositionOf returns where the user last set a value, or what encloses it, or else the add-on's place.
func (u *Unit) PositionOf(path ...string) diag.Position {
	for ; len(path) > 0; path = path[:len(path)-1] {
		for _, layer := range slices.Backward(u.Users) {
			if _, set := kube.Map(layer.Values, path[:len(path)-1]...)[path[len(path)-1]]; set {
				return layer.At(path...)
			}
		}
	}
	return u.Position
}
