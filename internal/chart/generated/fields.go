package generated

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/eks-slipway/slipway/internal/kube"
)

// leaf is one string, number or truth value of an object.
type leaf struct {
	// path names a list's items by their name if they have one, and so outlasts a change of their order.
	path []string
	// shared counts the parts of the path before its first item that has only an index.
	shared int
	// named is set below an item that has a name.
	named bool
	value any
	set   func(any)
}

func (l leaf) name() string { return strings.Join(l.path, "\x00") }

// place is the same for all leaves in a list of nameless items, where only the text around a value says which it is.
func (l leaf) place() string { return strings.Join(l.path[:l.shared], "\x00") }

func (l leaf) text() string {
	if text, isText := l.value.(string); isText {
		return text
	}
	// It was decoded from JSON.
	data, _ := json.Marshal(l.value)
	return string(data)
}

// leavesOf returns an object's leaves. A Secret's stringData is given as the data that it becomes.
// The items of the nameless lists go by their index.
func leavesOf(object map[string]any, nameless map[string]bool) []leaf {
	var leaves []leaf
	var visit func(l leaf)
	below := func(l leaf, key string, named bool, value any, set func(any)) {
		if named && l.shared == len(l.path) {
			l.shared++
		}
		visit(leaf{append(slices.Clip(l.path), key), l.shared, l.named, value, set})
	}
	visit = func(l leaf) {
		switch value := l.value.(type) {
		case nil:
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				below(l, key, true, value[key], func(v any) { value[key] = v })
			}
		case []any:
			names := itemNames(value)
			if nameless[l.name()] {
				names = nil
			}
			l.named = l.named || names != nil
			for i, item := range value {
				key := strconv.Itoa(i)
				if names != nil {
					key = names[i]
				}
				below(l, key, names != nil, item, func(v any) { value[i] = v })
			}
		default:
			leaves = append(leaves, l)
		}
	}
	visit(leaf{value: object})
	for i, l := range leaves {
		if l.path[0] == "stringData" && kube.RefOf(object).Is("", "Secret") {
			leaves[i].path[0] = "data"
			leaves[i].value = base64.StdEncoding.EncodeToString([]byte(l.text()))
			leaves[i].set = func(v any) { l.set(decoded(v.(string))) }
		}
	}
	return leaves
}

// itemNames returns nil unless each item has a name of its own. Templates end a list with an empty item to avoid a last comma.
func itemNames(list []any) []string {
	for _, key := range []string{"name", "username", "userName", "user", "login", "account", "email"} {
		var names []string
		for _, item := range list {
			fields, isMap := item.(map[string]any)
			name := kube.Text(fields, key)
			if (name != "" || isMap && len(fields) == 0) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if len(names) == len(list) {
			return names
		}
	}
	return nil
}

// nameless returns the lists whose items' names are themselves random.
func (p Pair) nameless() map[string]bool {
	lists := map[string]bool{}
	var visit func(path []string, a, b any)
	visit = func(path []string, a, b any) {
		fields, _ := a.(map[string]any)
		twinFields, _ := b.(map[string]any)
		for key := range fields {
			visit(append(slices.Clip(path), key), fields[key], twinFields[key])
		}
		items, _ := a.([]any)
		twinItems, _ := b.([]any)
		names := itemNames(items)
		if !slices.Equal(names, itemNames(twinItems)) {
			lists[leaf{path: path}.name()], names = true, nil
		}
		for i := range min(len(items), len(twinItems)) {
			key := strconv.Itoa(i)
			if names != nil {
				key = names[i]
			}
			visit(append(slices.Clip(path), key), items[i], twinItems[i])
		}
	}
	visit(nil, p.Object, p.Twin)
	return lists
}

// field is the text of one place.
type field struct {
	path []string
	text string
}

// fieldsOf returns the fields of any render of the pair's object.
func (p Pair) fieldsOf(object map[string]any) map[string]field {
	lines := map[string][]string{}
	fields := map[string]field{}
	for _, l := range leavesOf(object, p.nameless()) {
		line := l.text()
		if l.shared < len(l.path)-1 {
			line = l.path[len(l.path)-1] + " " + line
		}
		lines[l.place()] = append(lines[l.place()], line)
		fields[l.place()] = field{path: l.path[:l.shared]}
	}
	for place, f := range fields {
		fields[place] = field{f.path, strings.Join(lines[place], "\n")}
	}
	return fields
}

// maxLayers allows for a Secret that holds a file in which a value is encoded twice.
const maxLayers = 4

// layersOf returns a text, then what base64 hides in it, and so on. Each has its certificates and keys without indent.
func layersOf(text string) []string {
	layers := make([]string, maxLayers)
	for depth := range layers {
		layers[depth] = pemBlock.ReplaceAllStringFunc(text, func(block string) string { return indent.ReplaceAllLiteralString(block, "\n") })
		text = unwrapped(text)
	}
	return layers
}

var (
	pemBlock  = regexp.MustCompile(`-----BEGIN [A-Z ]+-----[A-Za-z0-9+/=\s]+-----END [A-Z ]+-----`)
	indent    = regexp.MustCompile(`\n[ \t]+`)
	base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{6,}={0,2}`)
)

// unwrapped decodes a text, or else those of its words that are encoded text, each after the word before it.
func unwrapped(text string) string {
	if whole := decoded(text); whole != "" {
		return whole
	}
	var lines []string
	end := 0
	for _, run := range base64Run.FindAllStringIndex(text, -1) {
		inner := decoded(text[run[0]:run[1]])
		unprintable := strings.ContainsFunc(inner, func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) })
		if inner == "" || unprintable || !utf8.ValidString(inner) {
			continue
		}
		before := wordsOf(text[end:run[0]])
		lines = append(lines, strings.Join(append(before[max(0, len(before)-1):], inner), " "))
		end = run[1]
	}
	return strings.Join(lines, "\n")
}

// decoded returns "" for a text that is not base64.
func decoded(text string) string {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return ""
	}
	return string(data)
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
