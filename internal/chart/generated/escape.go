package generated

import (
	"encoding/json"
	"net/url"
	"strconv"
)

// escape is how a chart writes a value inside a URL or a quoted string.
type escape int

const (
	verbatim escape = iota
	inURL
	inQuotes
	inJSON
)

func escapes() []escape { return []escape{verbatim, inURL, inQuotes, inJSON} }

func (e escape) apply(text string) string {
	var quoted []byte
	switch e {
	case verbatim:
		return text
	case inURL:
		return url.QueryEscape(text)
	case inQuotes:
		quoted = strconv.AppendQuote(nil, text)
	case inJSON:
		// Strings always encode.
		quoted, _ = json.Marshal(text)
	}
	return string(quoted[1 : len(quoted)-1])
}

func (e escape) undo(text string) string {
	plain, err := strconv.Unquote(`"` + text + `"`)
	if e == inURL {
		plain, err = url.QueryUnescape(text)
	}
	if e == verbatim || err != nil {
		return text
	}
	return plain
}
