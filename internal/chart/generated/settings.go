// Package generated makes the passwords, keys and certificates that charts ask for, and finds them again.
//
// A value belongs to the place where it lands. Two renders whose values differ in every character show those places.
// What the earlier objects hold there is then offered to a third render, so all that a chart makes of a value agrees with it.
package generated

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Call names one call of a function. It means the same only in renders of one chart with the same values.
type Call struct {
	Function string
	Number   int
}

// Value is the result of a call.
type Value struct {
	Call
	// Text is a string, a number or a certificate, and Key a certificate's private key.
	Text, Key string
	// From are the generated values among the arguments.
	From []Call
	// Checksum is set for the hash of a whole file, which is meant to change with it.
	Checksum bool
}

// Offer is what a call should return, if that suits its arguments.
type Offer struct {
	Text, Key string
	// Orphan says that the password, key or authority behind it lands nowhere, and so is no longer known.
	Orphan bool
	// Unused is set for a certificate that lands nowhere, and whose authority could not sign it.
	Unused bool
}

// Settings say which values a render gets. With the zero value they are placeholders, which never reach a cluster.
type Settings struct {
	// Seed is secret, and decides all strings and numbers.
	Seed string
	// Real asks for true keys, certificates and password hashes, which are slow to make.
	Real bool
	// Shifted gives values that differ from the unshifted ones in every letter and digit.
	Shifted bool
	Offers  map[Call]Offer
	// KeepExpiring accepts a certificate that is near its end.
	KeepExpiring bool
}

// Fresh returns settings for real values that nobody has had.
func Fresh() Settings { return Settings{Seed: rand.Text(), Real: true} }

// Repeating returns settings that give these values again.
func (s Settings) Repeating(values []Value) Settings {
	earlier := s.Offers
	s.Offers, s.KeepExpiring = map[Call]Offer{}, true
	for _, v := range values {
		_, offered := earlier[v.Call]
		if offered || random(v.Function) {
			s.Offers[v.Call] = Offer{Text: v.Text, Key: v.Key, Orphan: earlier[v.Call].Orphan, Unused: earlier[v.Call].Unused}
		}
	}
	return s
}

// Shifting returns settings that give these values again, but for some.
func (s Settings) Shifting(values []Value, calls []Call) Settings {
	s = s.Repeating(values)
	s.Shifted, s.Real = true, false
	for _, call := range calls {
		if !s.Offers[call].Unused {
			delete(s.Offers, call)
		}
	}
	return s
}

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
