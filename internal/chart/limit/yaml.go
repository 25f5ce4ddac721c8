package limit

import (
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A parser or an encoder cannot be stopped half way, so its memory is reckoned beforehand.
const (
	// workPerItem and workPerByte are taken during the call.
	workPerItem, workPerByte = 500, 4
	// workPerEncoded is larger, since toYaml goes through JSON and back.
	workPerEncoded = 1500
	// keptPerItem stays in what was parsed.
	keptPerItem = 100
)

// Output counts the parsing of what a template has printed.
func (m *Meter) Output(file, text string) {
	m.file = file
	m.parse(text)
}

// parse counts the parsing of YAML, JSON or TOML.
func (m *Meter) parse(text string) {
	items := 0
	for _, mark := range [...]string{"\n", ",", "[", "{"} {
		items += strings.Count(text, mark)
	}
	m.reserve(items*workPerItem + len(text)*workPerByte)
	if strings.Count(text, "*")*len(text) > maxValue && hasAlias(text) {
		m.measureAliases(text)
	}
	m.hold(items*keptPerItem + len(text))
}

var anchor = regexp.MustCompile(`^[\w-]+`)

// hasAlias reports whether text may use a YAML anchor. Descriptions are full of both signs, but not before the same word.
func hasAlias(text string) bool {
	defined := map[string]bool{}
	for _, after := range strings.Split(text, "&")[1:] {
		defined[anchor.FindString(after)] = true
	}
	delete(defined, "")
	for _, after := range strings.Split(text, "*")[1:] {
		if defined[anchor.FindString(after)] {
			return true
		}
	}
	return false
}

// measureAliases is for a long text with many aliases, each of which the conversion to JSON writes out.
func (m *Meter) measureAliases(text string) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var all extent
	for {
		var document any
		// The real parse reports a fault.
		if decoder.Decode(&document) != nil {
			break
		}
		all.add(document, 0)
	}
	m.admit(all)
	m.reserve(all.bytes * workPerByte)
}

// encode counts the writing out of a value as YAML, JSON or TOML.
func (m *Meter) encode(v reflect.Value) {
	if v.IsValid() {
		e := m.measure(v.Interface())
		m.reserve(e.items*workPerEncoded + e.bytes*workPerByte)
	}
}
