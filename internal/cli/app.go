package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cli/console"
	"github.com/eks-slipway/slipway/internal/report"
	"github.com/eks-slipway/slipway/plan"
)

// app is what the commands of one command line share.
type app struct {
	in io.Reader
	// out takes results, and log all else.
	out io.Writer
	log *console.Console

	// The flags that every command has.
	sandbox bool
	charts  []string
	// saved holds the plans of --plan by their clusters' names, and is nil without that flag.
	saved map[string]*plan.Plan

	mu       sync.Mutex
	cleanups []func()
}

func newApp(in io.Reader, out, log io.Writer) *app {
	return &app{in: in, out: out, log: console.New(log)}
}

// atExit registers work that must be done even if the user will not wait for the command to stop.
func (a *app) atExit(cleanup func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cleanups = append(a.cleanups, cleanup)
}

func (a *app) cleanUp() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
	a.cleanups = nil
}

// text returns the printer for results.
func (a *app) text() report.Text { return report.Text{Color: console.Colored(a.out)} }

// print writes a result.
func (a *app) print(text string) error {
	a.log.Settle()
	_, err := io.WriteString(a.out, text)
	return err
}

func (a *app) printJSON(v any) error {
	a.log.Settle()
	encoder := json.NewEncoder(a.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// refused returns err, and first prints any findings in it as the JSON that was asked for.
func (a *app) refused(output *format, err error) error {
	if findings, ok := errors.AsType[diag.Findings](err); ok && output.name == "json" {
		return errors.Join(err, a.printJSON(map[string]diag.Findings{"findings": findings}))
	}
	return err
}

func (a *app) logFindings(findings diag.Findings) { a.log.Print(a.log.Text().Findings(findings)) }

// logReport shows what the checks said about a result that is not itself a report, and fails if that holds an error.
func (a *app) logReport(findings diag.Findings, notes []string) error {
	if err := findings.Err(); err != nil {
		return err
	}
	a.logFindings(findings)
	a.log.Print(a.log.Text().Notes(notes))
	return nil
}

// chartFolders returns the folders that stand in for chart repositories.
func (a *app) chartFolders() []string {
	lists := a.charts
	if len(lists) == 0 {
		lists = []string{os.Getenv("SLIPWAY_CHARTS")}
	}
	var folders []string
	for _, list := range lists {
		folders = append(folders, filepath.SplitList(list)...)
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == "" })
}

// homeFolder returns SLIPWAY_HOME/name, or the folder of that name in one of the XDG places.
func homeFolder(name, xdgVariable, xdgDefault string) (string, error) {
	if home := os.Getenv("SLIPWAY_HOME"); home != "" {
		return filepath.Abs(filepath.Join(home, name))
	}
	base := os.Getenv(xdgVariable)
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("find a folder for the %s: %w; set SLIPWAY_HOME", name, err)
		}
		base = filepath.Join(home, xdgDefault)
	}
	return filepath.Join(base, "slipway", name), nil
}
