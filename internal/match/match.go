// Package match compares what a user typed with names that exist.
package match

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Wildcard reports whether name fits pattern, in which * stands for any text.
// Unlike path.Match it gives no meaning to / [ ? or \, which symbols contain.
func Wildcard(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == name
	}
	rest, ok := strings.CutPrefix(name, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

// Suggest returns "; did you mean X?" for the known name nearest to typed, or
// "" if none is near.
func Suggest(typed string, known []string) string {
	best, bound := "", 2+len(typed)/6
	for _, name := range known {
		d := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name))
		if len(typed) > 4 && strings.HasPrefix(name, typed) {
			d = min(d, 1)
		}
		if d <= bound {
			best, bound = name, d-1
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", best)
}
