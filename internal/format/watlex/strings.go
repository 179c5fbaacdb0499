package watlex

import (
	"strings"
	"unicode/utf8"
)

// Value returns the bytes of a String, or the name of an ID without its $.
func (t Token) Value() string {
	text := strings.TrimPrefix(t.Text, "$")
	if strings.HasPrefix(text, `"`) {
		return unquote(text)
	}
	return text
}

// unquote decodes a string that the lexer has accepted.
func unquote(quoted string) string {
	s := quoted[1 : len(quoted)-1]
	if !strings.Contains(s, `\`) {
		return s
	}
	out := make([]byte, 0, len(s))
	for s != "" {
		size := 1
		if s[0] == '\\' {
			out, size = appendEscape(out, s)
		} else {
			out = append(out, s[0])
		}
		s = s[size:]
	}
	return string(out)
}

// appendEscape decodes the escape that s starts with, and returns its size in
// s, or zero if it is malformed.
func appendEscape(out []byte, s string) ([]byte, int) {
	if len(s) < 2 {
		return out, 0
	}
	if len(s) > 2 && digitValue(s[1]) < 16 && digitValue(s[2]) < 16 {
		return append(out, byte(digitValue(s[1])<<4|digitValue(s[2]))), 3
	}
	if i := strings.IndexByte(`tnr"'\`, s[1]); i >= 0 {
		return append(out, "\t\n\r\"'\\"[i]), 2
	}
	if body, ok := strings.CutPrefix(s, `\u{`); ok {
		digits, rest := cutDigits(body, 16)
		v, err := parseDigits(digits, 16)
		if err == nil && strings.HasPrefix(rest, "}") && v <= utf8.MaxRune && utf8.ValidRune(rune(v)) {
			return utf8.AppendRune(out, rune(v)), len(s) - len(rest) + 1
		}
	}
	return out, 0
}
