package schema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/eks-slipway/slipway/blueprint"
)

// fieldTables writes a table for each struct that a blueprint can reach.
type fieldTables struct {
	comments map[string]string
	queue    []reflect.Type
}

func (r *fieldTables) typeName(t reflect.Type) string {
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return strings.ToLower(t.Name())
	case t.Kind() == reflect.Pointer:
		return r.typeName(t.Elem())
	case t.Kind() == reflect.Slice:
		return "list of " + r.typeName(t.Elem())
	case t.Kind() == reflect.Map && t.Elem().Kind() == reflect.Interface:
		return "map"
	case t.Kind() == reflect.Map:
		return "map of " + r.typeName(t.Elem())
	case t.Kind() == reflect.Interface:
		return "string, map or list"
	case t.Kind() != reflect.Struct:
		return t.Kind().String()
	}
	if !slices.Contains(r.queue, t) {
		r.queue = append(r.queue, t)
	}
	return fmt.Sprintf("[%s](#%s)", t.Name(), strings.ToLower(t.Name()))
}

func (r *fieldTables) comment(t reflect.Type, field ...string) string {
	text := r.comments[strings.Join(append([]string{t.PkgPath(), t.Name()}, field...), ".")]
	return strings.NewReplacer("\n", " ", "|", `\|`, "<", "&lt;").Replace(text)
}

func (r *fieldTables) rows(t reflect.Type) string {
	var out strings.Builder
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "":
			out.WriteString(r.rows(field.Type))
		case field.IsExported() && name != "-":
			// A Go comment starts with the field's Go name, which the row already gives as it is written in YAML.
			meaning := r.comment(t, field.Name)
			if rest, named := strings.CutPrefix(meaning, field.Name+" "); named {
				meaning = "`" + name + "` " + rest
			}
			fmt.Fprintf(&out, "| `%s` | %s | %s |\n", name, r.typeName(field.Type), meaning)
		}
	}
	return out.String()
}

func TestGeneratedFieldReference(t *testing.T) {
	const file = "../../docs/fields.md"
	data, err := os.ReadFile("descriptions.json")
	if err != nil {
		t.Fatal(err)
	}
	r := fieldTables{queue: []reflect.Type{reflect.TypeFor[blueprint.Blueprint]()}}
	if err := json.Unmarshal(data, &r.comments); err != nil {
		t.Fatal(err)
	}
	want := "# Fields\n\n<!-- \"make generate\" writes this page from the comments of package blueprint. -->\n\n" +
		"Every field of a [blueprint](blueprint.md).\n"
	for i := 0; i < len(r.queue); i++ {
		want += fmt.Sprintf("\n## %s\n\n| Field | Type | Meaning |\n|---|---|---|\n%s", r.queue[i].Name(), r.rows(r.queue[i]))
	}
	if *update {
		if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if have, _ := os.ReadFile(file); string(have) != want {
		t.Errorf(`%s is out of date: run "make generate"`, file)
	}
}
