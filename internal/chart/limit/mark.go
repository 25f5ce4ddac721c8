package limit

import (
	"slices"
	"strconv"
	"strings"
)

// The functions that marks call. The names are short because the engine parses each mark.
const (
	markFile    = "_f"
	markStep    = "_s"
	markEnter   = "_in"
	markLeave   = "_out"
	markPrint   = "_p"
	markHold    = "_h"
	markEncode  = "_e"
	markParse   = "_d"
	markCompare = "_c"
	markTpl     = "_t"
)

const (
	// entrySteps is the cost of going into a block, its mark included.
	entrySteps = 4
	// A branch with no more than these is counted with the block that holds it, whether it is taken or not.
	fewSteps, fewBytes = 32, 256
	// blankBytes is how much white space a template may be and still get no mark.
	// The engine lets no blank definition replace another, and one with a mark is not blank.
	blankBytes = 64
)

// insertion is text to put in a template.
type insertion struct {
	at   int
	text string
}

// ending is the place behind an action.
type ending struct {
	at int
	// trims is set if the white space that follows is dropped.
	trims bool
}

// block is a template, a definition, or the body of if, with, range or else.
type block struct {
	keyword string
	// opener is where the action that starts it ends, and last where the latest one in it does.
	opener, last ending
	// steps and bytes are its work and its text, without those of the blocks in it that count their own.
	steps, bytes int
	// level counts the blocks around it in its template, and nesting is the greatest level in it.
	level, nesting int
	// calls is set if it runs a template, and filled if it holds more than white space and comments.
	calls, filled bool
}

// marker works out the marks of one template.
type marker struct {
	text        string
	open        []block
	insertions  []insertion
	definitions int
	// tooDeep is set if the engine's parser must not see the template.
	tooDeep bool
}

func mark(text string) *marker {
	k := &marker{text: text, open: []block{{keyword: "define"}}}
	s := scanner{text: text}
	end := 0
	for a, ok := s.next(); ok && !k.tooDeep; a, ok = s.next() {
		k.plain(text[end:a.start])
		k.action(a)
		end = a.end
	}
	k.plain(text[end:])
	k.closeTemplate(k.open[0])
	return k
}

func (k *marker) current() *block { return &k.open[len(k.open)-1] }

func (k *marker) plain(text string) {
	b := k.current()
	b.bytes += len(text)
	b.filled = b.filled || strings.TrimSpace(text) != ""
}

func (k *marker) action(a action) {
	level := k.current().level
	if len(k.open) > 1 && (a.keyword == "end" || a.keyword == "else") {
		k.close()
	}
	b := k.current()
	b.last = ending{a.end, a.trims}
	b.steps += max(1, len(a.commands))
	b.nesting = max(b.nesting, level+a.nesting)
	for _, c := range a.commands {
		k.command(c)
	}
	switch a.keyword {
	case "":
		b.filled = true
		if !a.assigns && len(a.commands) > 0 {
			k.printed(a.commands[len(a.commands)-1])
		}
	case "template", "block":
		b.calls, b.filled = true, true
		b.bytes += blankBytes
	case "if", "with", "range":
		b.filled = true
	}
	switch a.keyword {
	case "define", "block":
		k.definitions++
		k.open = append(k.open, block{keyword: a.keyword, opener: b.last})
	case "if", "with", "range", "else":
		k.open = append(k.open, block{keyword: a.keyword, opener: b.last, level: level + 1})
	}
	k.tooDeep = level+len(k.open) > maxNesting
}

func (k *marker) close() {
	b := *k.current()
	k.open = k.open[:len(k.open)-1]
	if b.keyword == "define" || b.keyword == "block" {
		k.closeTemplate(b)
		return
	}
	outer := k.current()
	outer.calls = outer.calls || b.calls
	outer.nesting = max(outer.nesting, b.nesting)
	if b.keyword == "range" || b.steps > fewSteps || b.bytes > fewBytes {
		k.after(b.opener, markStep, b.steps+entrySteps, b.bytes)
		return
	}
	outer.steps += b.steps
	outer.bytes += b.bytes
}

func (k *marker) closeTemplate(b block) {
	switch {
	case b.calls:
		k.after(b.opener, markEnter, b.steps+entrySteps, b.bytes, b.nesting)
		k.after(b.last, markLeave, b.nesting)
	case b.filled || b.bytes > blankBytes:
		k.after(b.opener, markStep, b.steps+entrySteps, b.bytes)
	}
}

// printed marks the command whose result an action prints, unless that text has been counted already.
func (k *marker) printed(c command) {
	function := k.source(c.operands[0])
	if function != "include" && function != "tpl" && kindOf(function) != printing {
		k.insert(c.end(), "|"+markPrint)
	}
}

// command marks the calls that cannot be wrapped, since the engine keeps the functions to itself.
func (k *marker) command(c command) {
	switch k.source(c.operands[0]) {
	case "include":
		k.current().calls = true
	case "tpl":
		k.current().calls = true
		if len(c.operands) > 1 {
			k.wrap(c.operands[1], markTpl)
		}
	case "toYaml", "mustToYaml", "toYamlPretty", "toJson", "mustToJson", "toToml", "mustToToml":
		k.wrapArguments(c, markEncode)
		k.insert(c.end(), "|"+markHold)
	case "fromYaml", "fromYamlArray", "fromJson", "fromJsonArray", "fromToml":
		k.wrapArguments(c, markParse)
	case "eq", "ne":
		// The error for two maps prints them.
		if len(c.operands) > 3 || !slices.ContainsFunc(c.operands[1:], k.isLiteral) {
			k.wrapArguments(c, markCompare)
		}
	}
	for _, operand := range c.operands {
		// This method of .Values is toYaml by another name.
		if strings.HasSuffix(k.source(operand), ".Values.YAML") {
			k.wrap(span{operand.start, operand.end - len(".YAML")}, markEncode)
		}
	}
	if slices.ContainsFunc(c.operands, k.isCopyingMethod) {
		k.insert(c.end(), "|"+markHold)
	}
}

func (k *marker) source(operand span) string { return k.text[operand.start:operand.end] }

func (k *marker) isLiteral(operand span) bool {
	text := k.source(operand)
	return strings.IndexByte("\"`'-0123456789", text[0]) >= 0 || text == "nil" || text == "true" || text == "false"
}

// isCopyingMethod reports whether an operand may be one of the methods of .Files and .Values that make text.
func (k *marker) isCopyingMethod(operand span) bool {
	text := k.source(operand)
	switch text[max(0, strings.LastIndexByte(text, '.')):] {
	case ".Get", ".Lines", ".Glob", ".AsConfig", ".AsSecrets", ".YAML":
		return true
	}
	return false
}

func (k *marker) wrapArguments(c command, function string) {
	if c.piped {
		k.insert(c.operands[0].start, function+"|")
	}
	for _, operand := range c.operands[1:] {
		if !k.isLiteral(operand) {
			k.wrap(operand, function)
		}
	}
}

func (k *marker) wrap(operand span, function string) {
	k.insert(operand.start, "("+function+" ")
	k.insert(operand.end, ")")
}

// after puts a call behind an action, and drops the white space that the action would have dropped.
func (k *marker) after(a ending, function string, numbers ...int) {
	text := append(make([]byte, 0, 64), "{{"...)
	text = append(text, function...)
	for _, number := range numbers {
		text = strconv.AppendInt(append(text, ' '), int64(number), 10)
	}
	if a.trims {
		text = append(text, " -"...)
	}
	k.insert(a.at, string(append(text, "}}"...)))
}

func (k *marker) insert(at int, text string) {
	k.insertions = append(k.insertions, insertion{at, text})
}

// result returns a prefix, and then a template that reports its work and prints what it did before.
func (k *marker) result(prefix string) []byte {
	slices.SortStableFunc(k.insertions, func(a, b insertion) int { return a.at - b.at })
	size := len(prefix) + len(k.text)
	for _, in := range k.insertions {
		size += len(in.text)
	}
	out := append(make([]byte, 0, size), prefix...)
	from := 0
	for _, in := range k.insertions {
		out = append(out, k.text[from:in.at]...)
		out = append(out, in.text...)
		from = in.at
	}
	return append(out, k.text[from:]...)
}
