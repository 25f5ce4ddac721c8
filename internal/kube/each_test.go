package kube

import (
	"context"
	"strings"
	"testing"
)

func TestAPanicInOneItemIsAnErrorThatEndsTheOthers(t *testing.T) {
	err := All(t.Context(), []bool{false, true}, func(ctx context.Context, broken bool) error {
		if broken {
			panic("out of range")
		}
		<-ctx.Done()
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "out of range") {
		t.Fatal(err)
	}
}
