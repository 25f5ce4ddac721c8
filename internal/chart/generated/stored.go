package generated

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// stored is how a release's record holds a certificate.
type stored struct{ Cert, Key string }

// Encode returns values as a release's record holds them. Their keys mean nothing.
func Encode(values []Value) map[string]json.RawMessage {
	encoded := map[string]json.RawMessage{}
	for _, v := range values {
		var value any = v.Text
		if v.Key != "" {
			value = stored{v.Text, v.Key}
		}
		// Strings always encode.
		encoded[fmt.Sprint(v.Function, "-", v.Number)], _ = json.Marshal(value)
	}
	return encoded
}

// Decode returns the texts and keys of the values in a record.
func Decode(encoded map[string]json.RawMessage) []Value {
	var values []Value
	for _, key := range slices.Sorted(maps.Keys(encoded)) {
		var pair stored
		if json.Unmarshal(encoded[key], &pair) != nil && json.Unmarshal(encoded[key], &pair.Cert) != nil {
			pair.Cert = string(encoded[key])
		}
		values = append(values, Value{Text: pair.Cert, Key: pair.Key})
	}
	return values
}
