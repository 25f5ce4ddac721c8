package limit

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"text/template"
)

// Guarded returns those of sprig's functions and of Go's own that can make or take much, each inside Guard.
func (m *Meter) Guarded(sprig template.FuncMap) template.FuncMap {
	all := template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	}
	maps.Copy(all, sprig)
	for name, function := range all {
		if kindOf(name) == untouched {
			delete(all, name)
		} else {
			all[name] = m.Guard(name, function)
		}
	}
	return all
}

// kind says how far a function goes into the lists and maps that it is given.
type kind int

const (
	// deep goes through all of them. It is the kind of any function that is not listed.
	deep kind = iota
	// printing is deep, and counts its result as printed. It nearly always is, and so needs no mark.
	printing
	// shallow makes a new list or map of the same items, which may well hold themselves.
	shallow
	// merging and setting change their first argument.
	merging
	setting
	// untouched makes nothing, or is one that the engine replaces or removes.
	untouched
)

// plainName returns a function's name without "must", which changes only how it fails.
func plainName(name string) string {
	if rest, ok := strings.CutPrefix(name, "must"); ok && rest != "" {
		return strings.ToLower(rest[:1]) + rest[1:]
	}
	return name
}

func kindOf(name string) kind {
	switch plainName(name) {
	case "env", "expandenv", "getHostByName", "fail", "toJson":
		return untouched
	case "fromJson":
		// The engine replaces this one, and not its twin.
		if name == "fromJson" {
			return untouched
		}
	case "default", "empty", "coalesce", "all", "any", "ternary", "typeOf", "typeIs", "typeIsLike", "kindOf", "kindIs",
		"get", "hasKey", "dig", "unset", "first", "last", "slice",
		"contains", "hasPrefix", "hasSuffix", "trim", "trimPrefix", "trimSuffix", "trunc", "substr":
		return untouched
	case "list", "tuple", "dict", "append", "push", "prepend", "concat", "compact", "rest", "initial", "reverse", "chunk",
		"keys", "values", "pick", "omit", "pluck":
		return shallow
	case "merge", "mergeOverwrite":
		return merging
	case "quote", "indent", "nindent":
		return printing
	case "set":
		return setting
	}
	return deep
}

// Guard returns a function of the same type that stops the render in place of a call that would cost too much.
func (m *Meter) Guard(name string, function any) any {
	original := reflect.ValueOf(function)
	variadic := original.Type().IsVariadic()
	call := original.Call
	if variadic {
		call = original.CallSlice
	}
	how, name := kindOf(name), plainName(name)
	return reflect.MakeFunc(original.Type(), func(in []reflect.Value) []reflect.Value {
		m.before(name, how, arguments(in, variadic))
		results := call(in)
		switch how {
		case printing:
			m.print(ownSize(results[0]))
		case deep, shallow:
			m.hold(ownSize(results[0]))
		}
		return results
	}).Interface()
}

// arguments returns a call's arguments as they were written.
func arguments(in []reflect.Value, variadic bool) []any {
	args := make([]any, 0, len(in)+2)
	for i, arg := range in {
		if !variadic || i < len(in)-1 {
			args = append(args, arg.Interface())
			continue
		}
		for j := range arg.Len() {
			args = append(args, arg.Index(j).Interface())
		}
	}
	return args
}

func (m *Meter) before(name string, how kind, args []any) {
	var given extent
	switch {
	case how == setting:
		m.changes++
		m.hold(entrySize)
		return
	case how == merging:
		m.changes++
		m.beforeMerge(args)
		return
	case how == deep || how == printing:
		given = m.measure(args...)
	case name == "dict":
		// A key of any type is printed.
		for pair := range slices.Chunk(args, 2) {
			m.hold(m.measure(pair[0]).bytes)
		}
	}
	c := costOf(name, args, given)
	if c.bytes > maxValue {
		m.stop(tooLarge())
	}
	if c.work > maxWork {
		m.stop(tooManySteps())
	}
	m.step(c.steps)
	m.reserve(int(c.bytes) * workPerByte)
	m.hold(c.kept)
	if name == "fromJson" {
		m.parse(args[0].(string))
	}
}

// beforeMerge holds each map against all before it, since those will by then be part of the first.
func (m *Meter) beforeMerge(args []any) {
	for i, from := range args {
		for j, into := range args[:i] {
			var e extent
			e.addMerged(asMap(into), asMap(from), 0)
			m.admit(e)
			if j == 0 {
				m.hold(e.bytes)
			}
		}
	}
}
