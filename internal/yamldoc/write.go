package yamldoc

import (
	"bytes"
	"fmt"
	"regexp"

	"sigs.k8s.io/yaml"
)

// notInYAML matches what JSON leaves unescaped, and a YAML parser refuses or takes for a line break.
var notInYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{fffe}\x{ffff}]`)

// FromJSON returns JSON as YAML in block style. What cannot be converted stays JSON, for its reader to judge.
func FromJSON(data []byte) string {
	data = notInYAML.ReplaceAllFunc(data, func(char []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(char)[0]) })
	text, err := yaml.JSONToYAML(data)
	if err != nil {
		return string(data) + "\n"
	}
	return string(text)
}
