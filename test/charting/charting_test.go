// Package charting_test holds the scripts about how charts behave: generated values, lookup, hooks, waits and patches.
package charting_test

import (
	"testing"

	"github.com/eks-slipway/slipway/test/cli"
)

func TestMain(m *testing.M) { cli.Main(m) }

func TestScripts(t *testing.T) { cli.RunScripts(t) }
