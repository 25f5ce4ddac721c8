package limit

import "strings"

// span is a part of a template's text.
type span struct{ start, end int }

// command is a function and its arguments, or one operand.
type command struct {
	operands []span
	// piped is set if the command before it gives its last argument.
	piped bool
}

func (c command) end() int { return c.operands[len(c.operands)-1].end }

// action is what stands between {{ and }}.
type action struct {
	span
	// keyword is empty for a pipeline, and "/*" for a comment.
	keyword string
	// commands are in the order in which they end, so those in parentheses come before the one that holds them.
	commands []command
	// assigns is set if a variable takes the result, which is then not printed.
	assigns bool
	// trims is set if the white space that follows is dropped.
	trims bool
	// nesting is the depth of the parentheses.
	nesting int
}

// scanner finds the actions of a template. Package parse would take several times as long, and does not
// say where a node ends. What the scanner makes of a faulty template does not matter, since the engine refuses it.
type scanner struct {
	text string
	at   int
	// These are the memory of an action, which is used again for the next.
	commands       []command
	operands, open []span
}

const comment = "/*"

// next returns the next action, if there is a whole one. It is good until the next call.
func (s *scanner) next() (action, bool) {
	if !s.skipPast("{{") {
		return action{}, false
	}
	a := action{span: span{start: s.at - len("{{")}}
	s.commands, s.operands = s.commands[:0], s.operands[:0]
	if s.sees("-") && s.at+1 < len(s.text) && isSpace(s.text[s.at+1]) {
		s.at += len("- ")
	}
	if s.sees(comment) {
		a.keyword = comment
		s.at += len(comment)
		s.skipPast("*/")
	} else {
		a.keyword = s.keyword()
		a.assigns = s.pipeline(&a, 0)
	}
	a.trims = !s.sees("}}")
	closed := s.skipPast("}}")
	a.end, a.commands = s.at, s.commands
	return a, closed
}

// keyword reads what comes before an action's pipeline.
func (s *scanner) keyword() string {
	s.skipSpace()
	start := s.at
	for s.at < len(s.text) && isWord(s.text[s.at]) {
		s.at++
	}
	word := s.text[start:s.at]
	switch word {
	case "if", "with", "range", "end", "break", "continue":
	case "else":
		s.keyword()
	case "define", "block", "template":
		s.skipSpace()
		s.skipQuoted()
	default:
		s.at = start
		return ""
	}
	return word
}

// pipeline reads up to the end of the action or of the parentheses, and reports whether it sets a variable.
func (s *scanner) pipeline(a *action, depth int) (assigns bool) {
	a.nesting = max(a.nesting, depth)
	first, piped := len(s.open), false
	for s.skipSpace(); !s.atEnd() && !s.sees(")"); s.skipSpace() {
		switch s.text[s.at] {
		case '|':
			s.endCommand(first, piped)
			piped = true
			s.at++
		case ':', '=', ',':
			assigns = true
			s.open = s.open[:first]
			s.at++
		default:
			operand := s.operand(a, depth)
			s.open = append(s.open, operand)
		}
	}
	s.endCommand(first, piped)
	return assigns
}

// endCommand makes a command of the open operands from first on.
func (s *scanner) endCommand(first int, piped bool) {
	if len(s.open) == first {
		return
	}
	start := len(s.operands)
	s.operands = append(s.operands, s.open[first:]...)
	s.commands = append(s.commands, command{s.operands[start:], piped})
	s.open = s.open[:first]
}

func (s *scanner) operand(a *action, depth int) span {
	start := s.at
	for s.at < len(s.text) {
		switch c := s.text[s.at]; {
		case isWord(c) || c == '.':
			s.at++
		case c == '(' && depth < maxNesting:
			s.at++
			s.pipeline(a, depth+1)
			if s.sees(")") {
				s.at++
			}
		case c == '"' || c == '`' || c == '\'':
			s.skipQuoted()
		case isSpace(c) || strings.IndexByte("|):=,", c) >= 0 || s.atEnd():
			return span{start, s.at}
		default:
			s.at++
		}
	}
	return span{start, s.at}
}

func (s *scanner) skipQuoted() {
	if s.at == len(s.text) {
		return
	}
	quote := s.text[s.at]
	for s.at++; s.at < len(s.text) && s.text[s.at] != quote; s.at++ {
		if s.text[s.at] == '\\' && quote != '`' {
			s.at++
		}
	}
	s.at = min(s.at+1, len(s.text))
}

func (s *scanner) skipSpace() {
	for s.at < len(s.text) && isSpace(s.text[s.at]) {
		s.at++
	}
}

func (s *scanner) skipPast(mark string) bool {
	_, rest, found := strings.Cut(s.text[s.at:], mark)
	s.at = len(s.text) - len(rest)
	return found
}

func (s *scanner) sees(mark string) bool { return strings.HasPrefix(s.text[s.at:], mark) }

func (s *scanner) atEnd() bool { return s.at == len(s.text) || s.sees("}}") || s.sees("-}}") }

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func isWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c >= 0x80
}
