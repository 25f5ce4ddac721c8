// Package planning_test runs the scripts which show that a plan tells all, and that a run does no more.
package planning_test

import (
	"testing"

	"github.com/eks-slipway/slipway/test/cli"
)

func TestMain(m *testing.M) { cli.Main(m) }

func TestScripts(t *testing.T) { cli.RunScripts(t) }
