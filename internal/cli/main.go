// Package cli is the slipway command: flags, prompts, progress and output. Each command has a file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/eks-slipway/slipway/diag"
)

// exitCode ends a command that has already said all there is to say.
type exitCode int

const (
	exitFailure exitCode = 1
	exitChanges exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// Main runs one command line as the whole process, and returns its exit code.
func Main(args []string) int {
	// Helm and client-go log through these. Their lines would tear the live rows, and are not masked.
	klog.SetLogger(logr.Discard())
	slog.SetDefault(slog.New(slog.DiscardHandler))

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	a := newApp(os.Stdin, os.Stdout, os.Stderr)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		cancel()
		a.log.Say("Stopping. Press Ctrl-C again to quit without waiting.")
		<-signals
		a.cleanUp()
		os.Exit(int(exitFailure))
	}()
	return a.run(ctx, args)
}

func (a *app) run(ctx context.Context, args []string) int {
	defer a.cleanUp()
	root := newRoot(a)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	a.log.Settle()
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if findings, ok := errors.AsType[diag.Findings](err); ok && findings.Error() == err.Error() {
		a.logFindings(findings)
	} else if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		a.log.Interrupted()
	} else {
		a.log.Fail(err.Error())
	}
	return int(exitFailure)
}
