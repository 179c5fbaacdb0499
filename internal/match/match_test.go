package match

import "testing"

func TestWildcard(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"a", "a", true}, {"a", "ab", false}, {"*", "", true}, {"a*a", "a", false}, {"a*b*c", "a/b[c", true},
		{"a*b*c", "acb", false}, {"*<noInline>*", "f <noInline>", true}, {"a?", "ab", false},
	} {
		if got := Wildcard(c.pattern, c.name); got != c.want {
			t.Errorf("Wildcard(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}
