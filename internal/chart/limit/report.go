package limit

import (
	"fmt"
	"path"
	"reflect"
	"strings"
	"text/template"
)

// Mark returns a template that prints the same and reports its work. It needs the functions of Marks.
// Its lines are the same too, but an error would show other columns and the marks.
func (m *Meter) Mark(file string, text []byte) []byte {
	m.file = file
	if strings.HasPrefix(path.Base(file), "_") {
		return m.mark("", string(text))
	}
	return m.mark(fmt.Sprintf("{{%s %q}}", markFile, file), string(text))
}

func (m *Meter) mark(prefix, text string) []byte {
	k := mark(text)
	if k.tooDeep {
		m.stop(tooDeep())
	}
	m.templates += k.definitions
	return k.result(prefix)
}

// What one call of tpl takes, about: it copies the engine's functions and templates, and parses its text.
const (
	tplSteps                    = 50
	tplSize                     = 64 << 10
	perTemplate, perParsedBrace = 256, 1024
)

func (m *Meter) markTpl(text string) string {
	m.step(tplSteps)
	actions := strings.Count(text, "{{")
	// Each of the templates that are running may be such a call.
	m.reserve(max(1, m.depth) * (tplSize + m.templates*perTemplate + len(text) + actions*perParsedBrace))
	if actions == 0 {
		m.print(len(text))
		return text
	}
	// What the text defines is forgotten after the call.
	defer func(before int) { m.templates = before }(m.templates)
	return string(m.mark("", text))
}

// Marks returns the functions that a marked template calls. Each returns nothing to print, or what it was given.
func (m *Meter) Marks() template.FuncMap {
	return template.FuncMap{
		markFile: func(file string) string {
			if m.depth == 0 {
				m.file = file
			}
			return ""
		},
		markStep: func(steps, bytes uint32) string {
			m.step(int(steps))
			m.print(int(bytes))
			return ""
		},
		markEnter: func(steps, bytes, nesting uint32) string {
			m.step(int(steps))
			m.print(int(bytes))
			m.enter(int(nesting))
			return ""
		},
		markLeave: func(nesting uint32) string {
			m.leave(int(nesting))
			return ""
		},
		markTpl:     m.markTpl,
		markPrint:   passing(func(v reflect.Value) { m.print(m.printedSize(v)) }),
		markHold:    passing(func(v reflect.Value) { m.hold(ownSize(v)) }),
		markCompare: passing(func(v reflect.Value) { m.printedSize(v) }),
		markEncode:  passing(m.encode),
		markParse: func(text string) string {
			m.parse(text)
			return text
		},
	}
}

// passing returns a function that hands on a value of any type just as the engine holds it, a missing one included.
func passing(see func(reflect.Value)) func(reflect.Value) reflect.Value {
	return func(v reflect.Value) reflect.Value {
		see(v)
		return v
	}
}

func (m *Meter) printedSize(v reflect.Value) int {
	switch v.Kind() {
	case reflect.Invalid:
		return len("<no value>")
	case reflect.String:
		return v.Len()
	}
	return m.measure(v.Interface()).bytes
}
