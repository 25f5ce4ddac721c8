// Package limit stops a chart's templates when they loop or grow without end.
//
// Helm's engine has no limits and cannot be interrupted. So the text of each template gets marks, which are calls
// that print nothing and tell a Meter of the work done, and each function that can make much from little is
// asked for its cost before it runs.
package limit

import (
	"fmt"
	"time"
)

// Limits on one render, far above real use.
const (
	// maxSteps counts commands, turns of loops, and the bytes that functions make.
	maxSteps = 10_000_000
	// maxTime is processor time, which does not pass while a busy machine runs something else.
	maxTime = 15 * time.Second
	// maxPrinted bounds all that templates print, those that include and tpl run among them.
	maxPrinted = 64 << 20
	// maxMemory bounds what a render holds at once.
	maxMemory = 256 << 20
	// maxValue bounds one text, list or map.
	maxValue = 32 << 20
	// maxItems bounds a value that is printed, copied or compared. What it holds twice counts twice.
	maxItems = 500_000
	// maxDepth bounds templates inside templates, and values inside values.
	maxDepth = 1000
	// maxNesting bounds the blocks and parentheses of all templates that are running, since each takes stack.
	maxNesting = 20_000
)

// Error says which limit a render went beyond.
type Error struct {
	// File is the template that was running, if one was.
	File   string
	Reason string
}

func (e *Error) Error() string {
	if e.File == "" {
		return e.Reason
	}
	return e.File + " " + e.Reason
}

func tooManySteps() string {
	return fmt.Sprintf("takes more than the limit of %d million steps", maxSteps/1_000_000)
}

func tooSlow() string {
	return fmt.Sprintf("takes more than the limit of %v of processor time", maxTime)
}

func tooSlowAfterAnother() string {
	return fmt.Sprintf("takes more than %d million steps or %v, which is the limit once another render has taken too long",
		sharedSteps/1_000_000, sharedTime)
}

func tooMuchPrinted() string {
	return fmt.Sprintf("prints more than the limit of %d MiB", maxPrinted>>20)
}

func tooMuchMemory() string {
	return fmt.Sprintf("needs more than the limit of %d MiB of memory", maxMemory>>20)
}

func tooLarge() string {
	return fmt.Sprintf("makes a value larger than the limit of %d MiB", maxValue>>20)
}

func tooManyItems() string {
	return fmt.Sprintf("uses a value that holds itself, or more than the limit of %d items or %d levels", maxItems, maxDepth)
}

func tooDeep() string {
	return fmt.Sprintf("nests deeper than the limit of %d templates or %d blocks", maxDepth, maxNesting)
}
