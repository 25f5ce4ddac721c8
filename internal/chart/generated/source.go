package generated

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

// Source answers the calls of one render.
type Source struct {
	Settings
	// Values are in the order of their calls.
	Values []Value

	calls  map[string]int
	byText map[string]Call
}

func randomFunctions() []string {
	return []string{
		"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "shuffle",
		"bcrypt", "htpasswd", "encryptAES", "genPrivateKey",
		"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	}
}

func random(function string) bool { return slices.Contains(randomFunctions(), function) }

// hashes turn any text that holds a generated value into another such value.
func hashes() []string {
	return []string{"sha1sum", "sha256sum", "sha512sum", "adler32sum", "derivePassword"}
}

// rewrites do the same to a generated value by itself.
func rewrites() []string {
	return []string{
		"b64enc", "b64dec", "b32enc", "trunc", "substr", "abbrev", "replace", "nospace", "trimAll", "trimPrefix", "trimSuffix",
		"regexFind", "regexReplaceAll", "regexReplaceAllLiteral", "mustRegexFind", "mustRegexReplaceAll", "mustRegexReplaceAllLiteral",
		"swapcase", "snakecase", "camelcase", "kebabcase",
	}
}

// Functions returns what replaces some of sprig's functions. slowly runs the making of a key or a hash.
func (s *Source) Functions(sprig template.FuncMap, slowly func(func())) template.FuncMap {
	s.calls, s.byText = map[string]int{}, map[string]Call{}
	functions := template.FuncMap{}
	for _, name := range randomFunctions() {
		functions[name] = s.drawing(name, reflect.ValueOf(sprig[name]), slowly)
	}
	// Placeholders are never looked for, and most renders need only those.
	if s.Seed != "" {
		for _, name := range slices.Concat(hashes(), rewrites()) {
			functions[name] = s.following(name, reflect.ValueOf(sprig[name]))
		}
	}
	return functions
}

func (s *Source) count(key string) int {
	s.calls[key]++
	return s.calls[key]
}

func (s *Source) record(v Value) {
	s.Values = append(s.Values, v)
	if _, taken := s.byText[fold(v.Text)]; !taken && v.Text != "" {
		s.byText[fold(v.Text)] = v.Call
	}
}

// drawing returns a function of the original's type that takes an offer, or else makes a value.
func (s *Source) drawing(name string, original reflect.Value, slowly func(func())) any {
	return reflect.MakeFunc(original.Type(), func(in []reflect.Value) []reflect.Value {
		args := plain(in)
		v := Value{Call: Call{name, s.count(name)}, From: s.within(args, chanceLength)}
		// One more call elsewhere in a chart then changes no other placeholder.
		label := fmt.Sprintf("%s %q", name, fmt.Sprint(args...))
		dice := newDice(s.Settings, label+strconv.Itoa(s.count(label)))

		offer, offered := s.Offers[v.Call]
		drawn, cheap := dice.draw(name, args)
		switch {
		case offered && offer.suits(name, args, s.KeepExpiring):
			v.Text, v.Key = offer.Text, offer.Key
		case cheap:
			v.Text = drawn
		case !s.Real && costly(name, args):
			v.Text, v.Key = dice.imitate(name)
		default:
			var results []reflect.Value
			slowly(func() { results = original.Call(in) })
			if len(results) > 1 && !results[1].IsNil() {
				return results
			}
			v.Text, v.Key = textOf(results[0].Interface())
			if name == "htpasswd" {
				_, v.Text, _ = strings.Cut(v.Text, ":")
			}
			s.record(v)
			return results
		}
		s.record(v)
		return resultsOf(original.Type(), v, args)
	}).Interface()
}

// following returns a function that notes what the original makes of a generated value, and takes an offer for that.
func (s *Source) following(name string, original reflect.Value) any {
	hashing := slices.Contains(hashes(), name)
	return reflect.MakeFunc(original.Type(), func(in []reflect.Value) []reflect.Value {
		v := Value{Call: Call{name, s.count(name)}}
		results := original.Call(in)
		v.Text = results[0].String()
		if hashing {
			v.From = s.within(plain(in), chanceLength/2)
			v.Checksum = strings.Contains(fmt.Sprint(in[0].Interface()), "\n") && s.whole(in, "") == nil
		} else {
			v.From = s.whole(in, v.Text)
		}
		if len(v.From) == 0 {
			return results
		}
		if offer, offered := s.Offers[v.Call]; offered {
			v.Text = offer.Text
			results[0] = reflect.ValueOf(v.Text)
		}
		s.record(v)
		return results
	}).Interface()
}

// whole returns the generated value that is an argument, unless the result is a longer text around it.
func (s *Source) whole(args []reflect.Value, result string) []Call {
	for _, arg := range args {
		if len(s.byText) == 0 || arg.Kind() != reflect.String {
			continue
		}
		call, found := s.byText[fold(arg.String())]
		if found && (len(result) <= arg.Len() || !strings.Contains(result, arg.String())) {
			return []Call{call}
		}
	}
	return nil
}

// within returns the generated values that are an argument or, if they have some length, part of one.
func (s *Source) within(args []any, length int) []Call {
	if len(s.byText) == 0 {
		return nil
	}
	var texts []string
	for _, arg := range args {
		if reflect.ValueOf(arg).Kind() != reflect.Int {
			text, _ := textOf(arg)
			texts = append(texts, fold(text))
		}
	}
	var calls []Call
	for _, text := range slices.Sorted(maps.Keys(s.byText)) {
		if slices.ContainsFunc(texts, func(arg string) bool { return arg == text || len(text) >= length && strings.Contains(arg, text) }) {
			calls = append(calls, s.byText[text])
		}
	}
	return calls
}

func plain(in []reflect.Value) []any {
	args := make([]any, len(in))
	for i, arg := range in {
		args[i] = arg.Interface()
	}
	return args
}

// textOf returns a result or an argument as text. Sprig does not export its type for a certificate.
func textOf(value any) (text, key string) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Struct {
		return v.FieldByName("Cert").String(), v.FieldByName("Key").String()
	}
	return fmt.Sprint(value), ""
}

// resultsOf returns a value as a function of sprig's would, with no error.
func resultsOf(function reflect.Type, v Value, args []any) []reflect.Value {
	results := make([]reflect.Value, function.NumOut())
	for i := range results {
		results[i] = reflect.New(function.Out(i)).Elem()
	}
	switch result := results[0]; {
	case result.Kind() == reflect.Struct:
		result.FieldByName("Cert").SetString(v.Text)
		result.FieldByName("Key").SetString(v.Key)
	case result.Kind() == reflect.Int:
		number, _ := strconv.ParseInt(v.Text, 10, 64)
		result.SetInt(number)
	case v.Function == "htpasswd":
		result.SetString(fmt.Sprint(args[0], ":", v.Text))
	default:
		result.SetString(v.Text)
	}
	return results
}

// fold lowers the ASCII letters, and so keeps every byte in its place.
func fold(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}
