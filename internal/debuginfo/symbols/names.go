package symbols

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// What the optimizer adds to the name of a function, for one that it makes from it. A closing bracket ends each.
const (
	Outlined = " (outlined "
	Merged   = " (merged with "
)

// Source returns a name without what the optimizer has added to it.
func Source(name string) string {
	name, _, _ = strings.Cut(name, Merged)
	name, _, _ = strings.Cut(name, Outlined)
	return name
}

// rustHash ends a Rust symbol, and changes from one build to the next.
var rustHash = regexp.MustCompile(`::h[0-9a-f]{16}$`)

// rustEscapes undoes what stays of Rust's mangling where a linker has demangled a symbol as C++.
var rustEscapes = strings.NewReplacer(
	"_$LT$", "<", "_$u7b$", "{", "$LT$", "<", "$GT$", ">", "$LP$", "(", "$RP$", ")", "$RF$", "&", "$BP$", "*", "$C$", ",", "..", "::",
	"$u20$", " ", "$u27$", "'", "$u2b$", "+", "$u3b$", ";", "$u3d$", "=", "$u5b$", "[", "$u5d$", "]", "$u7b$", "{", "$u7d$", "}",
)

// Readable returns a C++ or Rust symbol as its source spells it.
func Readable(name string) string {
	source := Source(name)
	added := name[len(source):]
	if before, other, merged := strings.Cut(added, Merged); merged && strings.HasSuffix(other, ")") {
		other = strings.TrimSuffix(other, ")")
		added = before + Merged + demangled(Source(other)) + other[len(Source(other)):] + ")"
	}
	return demangled(source) + added
}

func demangled(name string) string {
	const longest, longestResultLog2 = 4096, 13
	if len(name) <= longest {
		name = demangle.Filter(name, demangle.MaxLength(longestResultLog2))
	}
	if hash := rustHash.FindStringIndex(name); hash != nil {
		return rustEscapes.Replace(name[:hash[0]])
	}
	return name
}
