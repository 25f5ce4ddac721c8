package limit

import (
	"math"
	"reflect"
	"regexp"
	"strings"
)

// cost is what one call of a function will take. Sizes that come from a product are floats, which cannot overflow.
type cost struct {
	// bytes is the size of the result.
	bytes float64
	// work counts the comparisons of a call that can take very long, since nothing can interrupt it.
	work float64
	// steps is set for a function that is slow whatever it is given.
	steps int
	// kept is memory that stays, beside the result's own.
	kept int
}

const (
	// maxWork takes a few seconds.
	maxWork = 500_000_000
	// keySteps leaves room for nearly a thousand keys and password hashes.
	keySteps = maxSteps / 1000
	// randomSize is the record of one random value, and randomWeight how much longer it takes to make than to copy.
	randomSize, randomWeight = 256, 8
)

// costOf reckons a call from its arguments. given is their extent, if the function goes through them.
func costOf(name string, args []any, given extent) cost {
	number := func(i int) float64 { return float64(args[i].(int)) }
	text := func(i int) string { return args[i].(string) }
	size := func(i int) float64 { return float64(len(text(i))) }
	count := func(i int, part string) float64 { return float64(strings.Count(text(i), part)) }

	c := cost{bytes: float64(given.bytes)}
	switch name {
	case "repeat":
		c.bytes = number(0) * size(1)
	case "indent", "nindent":
		c.bytes += number(0) * (count(1, "\n") + 1)
	case "replace":
		c.bytes += count(2, text(0)) * (size(1) - size(0))
	case "wrapWith":
		// A line may end at any space.
		c.bytes += (size(2)/max(1, number(0)) + count(2, " ")) * size(1)
	case "join":
		c.bytes += float64(given.items) * size(0)
	case "printf":
		c.bytes = formattedSize(text(0), given)
	case "until":
		c.bytes = math.Abs(number(0)) * scalarSize
	case "untilStep":
		c.bytes = countBetween(number(0), number(1), number(2)) * scalarSize
	case "seq":
		c.bytes = sequenceLength(args) * 2 * itemSize
	case "splitList":
		c.bytes = count(1, text(0)) * itemSize
	case "split":
		c.bytes = count(1, text(0)) * entrySize
	case "splitn":
		c.bytes = atMost(count(2, text(0)), number(1)) * entrySize
	case "regexMatch", "regexFind":
		c.work = size(0) * size(1)
	case "regexFindAll", "regexSplit":
		c = regexCost(text(0), text(1), entrySize)
	case "regexReplaceAll", "regexReplaceAllLiteral":
		c = regexCost(text(0), text(1), size(2))
		c.bytes += size(1) * (1 + count(2, "$"))
	case "uniq":
		c.work = 2 * length(args[0]) * float64(given.items)
	case "without":
		c.work = float64(len(args)) * float64(given.items)
	case "deepCopy":
		c.kept = given.items*entrySize + given.bytes
	case "toStrings", "sortAlpha":
		c.kept = given.bytes
	case "chunk":
		c.bytes = length(args[1]) * entrySize
		c.kept = int(length(args[1])) * itemSize
	case "concat", "keys":
		for _, arg := range args {
			c.bytes += length(arg) * itemSize
		}
	case "randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes":
		c.bytes = number(0) * randomWeight
		c.kept = randomSize
	case "randInt", "uuidv4", "shuffle", "encryptAES":
		c.kept = randomSize + given.bytes
	case "bcrypt", "htpasswd", "derivePassword", "genPrivateKey", "genCA", "genCAWithKey",
		"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey":
		c.steps = keySteps
		c.kept = given.bytes
	}
	c.bytes = max(0, c.bytes)
	return c
}

func length(value any) float64 {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return float64(v.Len())
	}
	return 0
}

// atMost applies a limit for which a negative number means none.
func atMost(count, limit float64) float64 {
	if limit < 0 {
		return count
	}
	return min(count, limit)
}

// countBetween returns how many numbers lead from start to stop.
func countBetween(start, stop, step float64) float64 {
	switch {
	case step == 0 || (stop-start)/step < 0:
		return 0
	case math.Abs(stop+step) >= math.MaxInt64:
		// The counter overflows, and so may never reach stop.
		return math.Inf(1)
	}
	return (stop - start) / step
}

// sequenceLength is for seq, which takes LAST, or FIRST LAST, or FIRST STEP LAST.
func sequenceLength(args []any) float64 {
	number := func(i int) float64 { return float64(args[i].(int)) }
	switch len(args) {
	case 1:
		return math.Abs(number(0))
	case 2:
		return math.Abs(number(1) - number(0))
	case 3:
		return countBetween(number(0), number(2), number(1))
	}
	return 0
}

// maxWidth is the most that package fmt pads to.
const maxWidth = 1e6

// formattedSize bounds what printf makes. A width pads each item of a list, and an index prints an argument again.
func formattedSize(format string, given extent) float64 {
	copies, padding := 1.0, 0.0
	for {
		_, verb, found := strings.Cut(format, "%")
		if !found {
			return copies*float64(given.bytes) + padding*float64(max(1, given.items-1))
		}
		rest := strings.TrimLeft(verb, "+-# .*[]0123456789")
		flags := verb[:len(verb)-len(rest)]
		copies += float64(strings.Count(flags, "["))
		padding += widths(flags)
		format = strings.TrimPrefix(rest, "%")
	}
}

// widths adds up the numbers among a verb's flags.
func widths(flags string) float64 {
	total, number := maxWidth*float64(strings.Count(flags, "*")), 0.0
	for _, c := range flags {
		if '0' <= c && c <= '9' {
			number = number*10 + float64(c-'0')
			continue
		}
		total += number
		number = 0
	}
	return total + number
}

// regexCost is for a function that makes something for each match. The matches are counted only if they could be too many.
func regexCost(pattern, text string, perMatch float64) cost {
	c := cost{
		bytes: float64(len(text)+1) * perMatch,
		work:  float64(len(pattern)) * float64(len(text)),
	}
	if c.bytes <= maxValue/4 || c.work > maxWork {
		return c
	}
	c.bytes = 0
	// The function itself reports a faulty pattern.
	if compiled, err := regexp.Compile(pattern); err == nil {
		compiled.ReplaceAllStringFunc(text, func(string) string {
			c.bytes += perMatch
			return ""
		})
	}
	return c
}
