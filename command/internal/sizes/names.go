package sizes

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"wopt/internal/debuginfo/symbols"
)

var (
	// Go's linker writes _ for the slashes of an import path, whose first part may have dots of its own.
	goPackage = regexp.MustCompile(`^((?:vendor[_/])?(?:[a-z0-9-]+[._])*?[a-z0-9-]+\.(?:com|org|net|io|dev|in|sh|cc|co|app|cloud|land|tech|xyz|tools)[_/][^.]+|[\w/-]+)\.[^\d.]`)
	// AssemblyScript names a function by its file.
	scriptPackage = regexp.MustCompile(`^(?:start:)?((?:~lib/)?(?:@[\w.-]+/)?[\w-]+)/`)
	namespace     = regexp.MustCompile(`^([A-Za-z_]\w*)::`)
	// What may stand before a path in a Rust type or a C++ name.
	typePrefix = regexp.MustCompile(`^(?:[<&*\[(]|mut |const |dyn |impl |(?:non-)?virtual thunk to )+`)
	// What a C compiler or linker adds after a dot, which makes no package of the name before it.
	cSuffix = regexp.MustCompile(`^\w+\.(?:command_export|(?:part|cold|isra|constprop|llvm|specialized|argprom|__uniq)(?:\.\d+)*)$`)
	// What compilers add to tell copies apart.
	copySuffix = regexp.MustCompile(`(?:__anon_\d+|\.llvm\.\d+| \(\.[\w.]+\))$`)
)

// packageOf returns the Rust crate, the C++ namespace, or the Go, Zig or AssemblyScript package of a function, or "".
func packageOf(name string) string {
	name = symbols.Source(name)
	if strings.HasPrefix(name, "<") {
		// An impl lies in the crate of its type or of its trait, and the standard crates know no other.
		typ, trait := splitImpl(name)
		own, other := firstOf(namespace, typePrefix.ReplaceAllString(typ, "")), firstOf(namespace, trait)
		if isStandard(own) && other != "" && !isStandard(other) {
			return other
		}
		return cmp.Or(own, other, "core")
	}
	if strings.Contains(name, "::") {
		return firstOf(namespace, qualifiedName(name))
	}
	if found := firstOf(goPackage, name); found != "" && !cSuffix.MatchString(name) {
		return strings.TrimSuffix(found, "_")
	}
	return firstOf(scriptPackage, name)
}

func isStandard(crate string) bool { return crate == "core" || crate == "alloc" || crate == "std" }

func firstOf(pattern *regexp.Regexp, s string) string {
	if found := pattern.FindStringSubmatch(s); found != nil {
		return found[1]
	}
	return ""
}

// bracket returns how the byte at i changes the depth in type arguments.
func bracket(s string, i int) int {
	const longestOperator = len("operator<=>")
	switch {
	case s[i] != '<' && s[i] != '>', strings.HasSuffix(strings.TrimRight(s[max(i-longestOperator, 0):i], "<>=-"), "operator"), i > 0 && s[i-1] == '-':
		return 0
	case s[i] == '<':
		return 1
	}
	return -1
}

// splitImpl returns the two parts of a name that starts as <Type as Trait> does. The second may be empty.
func splitImpl(name string) (typ, trait string) {
	depth := 1
	for i := 1; i < len(name); i++ {
		if depth += bracket(name, i); depth == 0 {
			return name[1:i], ""
		} else if depth == 1 && strings.HasPrefix(name[i:], " as ") {
			return name[1:i], name[i+len(" as "):]
		}
	}
	return name, ""
}

// withoutArguments drops the type arguments from a name. The brackets of Rust's <Type as Trait> stay.
func withoutArguments(name string) string {
	var b []byte
	hidden := 0
	for i := range len(name) {
		step := bracket(name, i)
		isImpl := i == 0 || name[i-1] == '<' || name[i-1] == ' ' && !strings.HasSuffix(name[:i], "< ") || strings.HasPrefix(name[i:], "<impl ")
		if hidden > 0 || step > 0 && !isImpl {
			if hidden += step; hidden == 0 {
				b = bytes.TrimSuffix(b, []byte("::"))
			}
		} else {
			b = append(b, name[i])
		}
	}
	return string(b)
}

var (
	abiTag    = regexp.MustCompile(`\[abi:\w+\]`)
	anonymous = strings.NewReplacer("(anonymous namespace)::", "", "operator()", "operator\x00", "operator ", "operator\x01", "decltype(auto) ", "")
	restored  = strings.NewReplacer("\x00", "()", "\x01", " ")
)

// qualifiedName returns a name without its type arguments, and without the result and parameters of a C++ function.
func qualifiedName(name string) string {
	name = withoutArguments(abiTag.ReplaceAllString(name, ""))
	if strings.HasPrefix(name, "<") || strings.Contains(name, "<impl ") {
		return name
	}
	name, _, _ = strings.Cut(anonymous.Replace(name), "(")
	name = strings.TrimSpace(name)
	return restored.Replace(name[strings.LastIndexByte(name, ' ')+1:])
}

// genericOf returns what the copies of a generic function have in common. It is "" for code that the optimizer outlined.
func genericOf(name string) string {
	if strings.Contains(name, symbols.Outlined) {
		return ""
	}
	name = copySuffix.ReplaceAllString(symbols.Source(name), "")
	if before, rest, found := strings.Cut(name, "_go.shape."); found { // Go's linker has written _ for the brackets too
		if end := strings.LastIndex(rest, "_."); end >= 0 {
			return before + rest[end+1:]
		}
		return before
	}
	if before, rest, found := strings.Cut(name, "["); found && !strings.Contains(name, "::") {
		return before + rest[strings.LastIndexByte(rest, ']')+1:]
	}
	if strings.Contains(name, "<") {
		return qualifiedName(name)
	}
	return name
}

var modulePath = regexp.MustCompile(`\w+::`)

// shortName returns a label for a function inside its group: its own name, after its type's if it has one.
func shortName(name, group string) string {
	source := symbols.Source(name)
	added := ""
	if strings.Contains(name, symbols.Outlined) {
		added = " (outlined)"
	}
	if !strings.Contains(source, "::") {
		if rest, ok := strings.CutPrefix(source, group); ok && len(rest) > 1 && group != "" && strings.ContainsRune("./", rune(rest[0])) {
			source = strings.ReplaceAll(strings.TrimLeft(rest[1:], "_"), "_.", ".")
		}
		return source + added
	}
	source = qualifiedName(source)
	if end := strings.LastIndex(source, ">::"); end >= 0 {
		typ, _ := splitImpl(source[max(strings.IndexByte(source, '<'), 0):])
		if _, implementer, found := strings.Cut(typ, " for "); found {
			typ = implementer
		}
		source = modulePath.ReplaceAllString(strings.TrimPrefix(typ, "impl "), "") + source[end+1:]
	}
	parts := strings.Split(source, "::")
	keep := 2
	if strings.HasPrefix(parts[len(parts)-1], "{") {
		keep = 3
	}
	parts = slices.DeleteFunc(parts[max(len(parts)-keep, 0):], func(part string) bool { return part == group })
	return cmp.Or(strings.Join(parts, "::"), source) + added
}
