package yamldoc

import (
	"cmp"
	"encoding"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/suggest"
)

// Decode fills the struct that target points to, by its json tags, and reports every problem.
//
// A string takes a scalar as it was typed, a list of strings also takes one scalar, and an
// interface takes Helm's types, or text if its field has the tag `scalars:"text"`.
func Decode(n *Node, target any) diag.Findings {
	return Decoder{}.Decode(n, target)
}

// Decoder is Decode with hooks.
type Decoder struct {
	// Substitute may replace a scalar that stands where a string cannot, such as a reference in place of a number.
	Substitute func(scalar *Node) (*Node, error)
	// Advise may give the fix for a field that a struct does not have. nearest is the known name that it resembles, or empty.
	Advise func(in reflect.Type, unknown Field, nearest string) (fix string)
	// Lenient reports no unknown field, and reads one as the absent field that it resembles, if its value fits that.
	Lenient bool
}

// Decode is as the function Decode.
func (d Decoder) Decode(n *Node, target any) diag.Findings {
	s := decoding{Decoder: d}
	s.decode(n, reflect.ValueOf(target).Elem(), "", false)
	return s.findings
}

// Fields returns the fields of a struct by their names in a file.
func Fields(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = f
		}
	}
	return fields
}

type decoding struct {
	Decoder
	findings diag.Findings
}

func (d *decoding) fail(n *Node, fix, format string, args ...any) {
	d.findings = append(d.findings, diag.Errorf(diag.InvalidBlueprint, n.Pos, format, args...).WithFix("%s", fix))
}

func (d *decoding) is(n *Node, kind Kind, path string) bool {
	if n.Kind != kind {
		fix := map[Kind]string{Scalar: "write one value after the colon", List: `start each item with "- ", or write [a, b]`, Map: `write "key: value" lines indented below it`}
		d.fail(n, fix[kind], "%s must be %s, not %s", path, kind, n.Kind)
	}
	return n.Kind == kind
}

func (d *decoding) decode(n *Node, v reflect.Value, path string, texts bool) {
	if n.Kind == Null {
		return
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	if n.Kind == Scalar && d.Substitute != nil && v.Kind() != reflect.String && v.Kind() != reflect.Interface {
		other, err := d.Substitute(n)
		if err != nil {
			d.fail(n, "only vars and env can stand for a number, a switch, a list or a map", "%s: %v", path, err)
			return
		}
		switch {
		case other.Kind == Scalar && v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.String:
			// It is the list's one item, and a string can hold a reference.
		case other != n && other.Kind == Scalar && strings.TrimSpace(other.Text) == "":
			d.fail(n, "give it a value, or write the field without it", "%s: %s is empty", path, n.Text)
			return
		case other.Kind != Scalar || v.Kind() != reflect.Slice:
			n = other
		}
	}
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if d.is(n, Scalar, path) {
			if err := u.UnmarshalText([]byte(n.Text)); err != nil {
				d.fail(n, err.Error(), "%s cannot be %q", path, n.Text)
			}
		}
		return
	}
	switch v.Kind() {
	case reflect.Interface:
		if texts {
			v.Set(reflect.ValueOf(n.Texts()))
		} else {
			v.Set(reflect.ValueOf(n.Value()))
		}
	case reflect.Struct:
		d.decodeStruct(n, v, path)
	case reflect.Map:
		d.decodeMap(n, v, path, texts)
	case reflect.Slice:
		d.decodeList(n, v, path, texts)
	default:
		if d.is(n, Scalar, path) {
			d.decodeScalar(n, v, path)
		}
	}
}

func (d *decoding) decodeScalar(n *Node, v reflect.Value, path string) {
	switch {
	case v.Kind() == reflect.String:
		v.SetString(n.Text)
	case v.Kind() == reflect.Bool:
		b, ok := Bool(n.Text)
		if !ok {
			d.fail(n, "write true or false", "%s cannot be %q", path, n.Text)
		}
		v.SetBool(b)
	case v.CanInt():
		i, err := strconv.ParseInt(n.Text, 10, min(v.Type().Bits(), 32))
		if err != nil {
			d.fail(n, "write a whole number", "%s cannot be %q", path, n.Text)
		}
		v.SetInt(i)
	default:
		panic("yamldoc: cannot decode into " + v.Type().String())
	}
}

// Bool reads the spellings of true and false that YAML users know.
func Bool(text string) (value, ok bool) {
	value, ok = (&Node{Text: text, Plain: true}).typed().(bool)
	return value, ok
}

func (d *decoding) decodeStruct(n *Node, v reflect.Value, path string) {
	if !d.is(n, Map, path) {
		return
	}
	fields := Fields(v.Type())
	for _, f := range n.Fields {
		field, ok := fields[f.Key.Text]
		if !ok {
			d.unknown(n, f, v, path)
			continue
		}
		d.decode(f.Value, v.FieldByIndex(field.Index), join(path, f.Key.Text), field.Tag.Get("scalars") == "text")
	}
}

// unknown deals with a field of the map n that the struct v does not have.
func (d *decoding) unknown(n *Node, f Field, v reflect.Value, path string) {
	fields := Fields(v.Type())
	names := slices.Collect(maps.Keys(fields))
	nearest := suggest.Nearest(f.Key.Text, names)
	switch {
	case !d.Lenient:
		advice := ""
		if d.Advise != nil {
			advice = d.Advise(v.Type(), f, nearest)
		}
		d.fail(f.Key, cmp.Or(advice, suggest.Fix(f.Key.Text, names)), "unknown field %q", join(path, f.Key.Text))
	case nearest != "" && n.Get(nearest) == nil:
		field, trial := fields[nearest], decoding{Decoder: d.Decoder}
		value := reflect.New(field.Type).Elem()
		trial.decode(f.Value, value, path, field.Tag.Get("scalars") == "text")
		if len(trial.findings) == 0 {
			v.FieldByIndex(field.Index).Set(value)
			// Findings about the field then have its lines.
			f.Key.Text = nearest
		}
	}
}

func (d *decoding) decodeMap(n *Node, v reflect.Value, path string, texts bool) {
	if !d.is(n, Map, path) {
		return
	}
	if v.Type().Elem().Kind() == reflect.Interface && !texts {
		v.Set(reflect.ValueOf(n.Value()))
		return
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), len(n.Fields)))
	for _, f := range n.Fields {
		item := reflect.New(v.Type().Elem()).Elem()
		d.decode(f.Value, item, join(path, f.Key.Text), texts)
		v.SetMapIndex(reflect.ValueOf(f.Key.Text).Convert(v.Type().Key()), item)
	}
}

func (d *decoding) decodeList(n *Node, v reflect.Value, path string, texts bool) {
	if n.Kind == Scalar && v.Type().Elem().Kind() == reflect.String {
		n = &Node{Kind: List, Items: []*Node{n}}
	}
	if !d.is(n, List, path) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Items), len(n.Items)))
	for i, item := range n.Items {
		if item.Kind == Null {
			d.fail(item, "remove the item, or fill it in", "%s has an empty item", path)
		}
		d.decode(item, v.Index(i), path+"["+strconv.Itoa(i)+"]", texts)
	}
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
