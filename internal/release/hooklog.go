package release

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/secret"
)

// How much of a hook's log is shown.
const (
	shownLines = 20
	shownWidth = 500
)

// minMasked is the shortest value of a Secret that is masked in a log. Shorter ones would match ordinary text.
const minMasked = 8

// logLines words logs, with the session's secrets and the values of the release's Secrets masked.
func (h hookRunner) logLines(logs []kube.Log) []string {
	var own secret.Masker
	own.Add(secretValues(slices.Concat(h.objects, h.hooks))...)
	var lines []string
	for _, log := range logs {
		subject := fmt.Sprintf("the log of %s, container %s", log.Pod, log.Container)
		switch {
		case log.Err != nil:
			lines = append(lines, fmt.Sprintf("%s, could not be read: %s", subject, firstLine(log.Err.Error())))
		case strings.TrimSpace(log.Text) == "":
			lines = append(lines, subject+", is empty")
		default:
			// Masking comes first, since half of a secret would no longer be recognised.
			lines = append(lines, subject+", ends:")
			lines = append(lines, endOf(own.Text(h.mask(log.Text)))...)
		}
	}
	return lines
}

func secretValues(objects []*chart.Object) []string {
	var values []string
	for _, o := range objects {
		if !o.Is("", "Secret") {
			continue
		}
		for key := range kube.Map(o.Data, "stringData") {
			values = append(values, kube.Text(o.Data, "stringData", key))
		}
		values = append(values, kube.SecretData(o.Data)...)
	}
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < minMasked })
}

// endOf returns a log's last lines, without the characters that would steer a terminal.
func endOf(text string) []string {
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	lines = lines[max(0, len(lines)-shownLines):]
	for i, line := range lines {
		shown := slices.DeleteFunc([]rune(line), func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
		if len(shown) > shownWidth {
			shown = append(shown[:shownWidth], '…')
		}
		lines[i] = "| " + string(shown)
	}
	return lines
}
