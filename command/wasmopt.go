package command

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"wopt"
	"wopt/command/internal/flags"
	"wopt/internal/assume"
	"wopt/internal/format/section"
	"wopt/passes"
	"wopt/wasm"
)

// wasmOptVersion is the release of wasm-opt whose command line wopt follows.
const wasmOptVersion = 132

// wasmOptFlags holds what wasm-opt's flags say, in wasm-opt's terms.
type wasmOptFlags struct {
	program program

	hasLevel      bool
	hasO          bool // a level was given as -O, not only as a setting
	speed, shrink int
	hasPass       bool // one of wasm-opt's optimizing passes was named

	alwaysInline, oneCallerInline int
	limitsInlining                bool
	asyncify                      asyncifyFlags
	printFunctionMap              bool
	emitModuleName                bool
	// --no-inline was given with no value, and --pass-arg gave it one.
	bareNoInline, noInlineArg bool
}

// asWasmOpt reports whether the command follows Binaryen's conventions.
func (w *wasmOptFlags) asWasmOpt() bool { return w.program != programWopt }

// wasm-opt's passes that only optimize. Each asks for wopt's whole pipeline.
const optimizingPasses = `--abstract-type-refining --avoid-reinterprets --cfp --cfp-reftest --coalesce-locals
	--coalesce-locals-learning --code-folding --code-pushing --const-hoisting --constraint-analysis --dae --dae-optimizing
	--dae2 --dce --dfo --directize --discard-global-effects --duplicate-function-elimination --duplicate-import-elimination
	--flatten --generate-global-effects --global-refining --gsi --gsi-desc-cast --gto --gufa --gufa-cast-all --gufa-optimizing
	--heap-store-optimization --heap2local --inline-main --inlining --inlining-optimizing --licm --local-cse --local-subtyping
	--memory-packing --merge-blocks --merge-j2cl-itables --merge-locals --merge-similar-functions --minimize-rec-groups
	--monomorphize --monomorphize-always --once-reduction --optimize-added-constants --optimize-added-constants-propagate
	--optimize-casts --optimize-for-js --optimize-instructions --optimize-j2cl --outlining --pick-load-signs --precompute
	--precompute-propagate --propagate-globals-globally --remove-unused-brs --remove-unused-module-elements
	--remove-unused-names --remove-unused-nonfunction-module-elements --remove-unused-types --reorder-functions
	--reorder-globals --reorder-locals --reorder-types --rereloop --rse --signature-pruning --signature-refining
	--simplify-globals --simplify-globals-optimizing --simplify-locals --simplify-locals-nonesting --simplify-locals-nostructure
	--simplify-locals-notee --simplify-locals-notee-nostructure --ssa --ssa-nomerge --tuple-optimization --type-finalizing
	--type-merging --type-refining --type-refining-gufa --type-ssa --type-unfinalizing --unsubtyping --untee --vacuum`

// Flags that wopt has no use for: features are read from the code, one run
// converges, and new instructions always get a source location.
const ignoredFlags = `--enable-* --disable-* -mvp --mvp-features -all --all-features --detect-features -c --converge -n
	--no-validation --no-stack-ir --generate-stack-ir --optimize-stack-ir --roundtrip --preserve-type-order -ifwl
	--inline-functions-with-loops --propagate-debug-locs -d --debug`

const ignoredValueFlags = `-fimfs --flexible-inline-max-function-size -pii --partial-inlining-ifs
	-imcbs --inline-max-combined-binary-size`

// Flags that change what a module does or shows. To ignore one would break the build silently.
const refusedFlags = `--mod-asyncify-* --jspi --legalize-and-prune-js-interface --multi-memory-lowering
	--multi-memory-lowering-with-bounds-checks --i64-to-i32-lowering --alignment-lowering --string-gathering
	--string-lifting --string-lowering --string-lowering-* --remove-relaxed-simd --remove-imports --remove-exports
	--remove-memory --remove-memory-init --remove-non-js-ops --strip-eh --spill-pointers --instrument-branch-hints --trace-calls
	--denan --dealign --trap-mode-clamp --trap-mode-js --separate-data-segments --set-globals --extract-function
	--extract-function-index --enclose-world --emit-target-features --name-types --metrics --func-metrics --nm --dwarfdump
	--print --print-* --make-shared-objects --mark-js-called --stub-unsupported-js --reorder-functions-by-name --poppify
	--experimental-poppy --souperify --souperify-single-use --fuzz-* --no-fuzz-* -fe -feh -fp -ttf --translate-to-fuzz -if
	--initial-fuzz -efc --extra-fuzz-command -esw --emit-spec-wrapper --emit-wasm2c-wrapper`

var errRefused = errors.New("wopt does not implement this flag of wasm-opt, and to ignore it would give you the wrong result.\n" +
	"Run wasm-opt with it first, then wopt on that output")

func (j *job) wasmOptGroups() []flags.Group {
	dwarf := []string{".debug_*", "external_debug_info"}
	return []flags.Group{
		j.editGroup(),
		{Title: "As in wasm-opt, whose feature and optimization flags are accepted too", Flags: []flags.Flag{
			{Names: "--strip-dwarf", Value: flags.Unused, Help: "drop DWARF", Set: j.strip(dwarf...)},
			{Names: "--strip-debug --strip", Value: flags.Unused, Help: "drop DWARF and the source map link", Set: j.strip(append(dwarf, "sourceMappingURL")...)},
			{Names: "--strip-producers", Value: flags.Unused, Help: "drop the producers section", Set: j.strip("producers")},
			{Names: "--strip-target-features", Value: flags.Unused, Help: "drop the target_features section", Set: j.strip("target_features")},
			{Names: "--signext-lowering", Value: flags.Unused, Help: "rewrite sign extension away", Set: j.lower(wasm.FeatureSignExt)},
			{Names: "--llvm-nontrapping-fptoint-lowering", Value: flags.Unused, Help: "rewrite saturating conversions away", Set: j.lower(wasm.FeatureSatConversion)},
			{Names: "--llvm-memory-copy-fill-lowering", Value: flags.Unused, Help: "rewrite memory.copy and memory.fill away", Set: j.lower(wasm.FeatureBulkMemory)},
			{Names: "--emit-exnref --translate-to-exnref", Value: flags.Unused, Help: "rewrite legacy exceptions to try_table", Set: j.lower(wasm.FeatureLegacyExceptions)},
			{Names: "--asyncify", Value: flags.Unused, Help: "let calls pause and resume; takes --pass-arg=asyncify-*", Set: flags.To(&j.asyncify.on, true)},
			{Names: "--print-function-map", Value: flags.Unused, Help: "print each function's index and name", Set: flags.To(&j.printFunctionMap, true)},
			{Names: "--emit-module-names", Help: "keep the module's own name, even without -g", Set: flags.To(&j.emitModuleName, true)},
		}},
		{Flags: []flags.Flag{
			{Names: "--translate-to-new-eh --experimental-new-eh", Value: flags.Unused, Set: j.lower(wasm.FeatureLegacyExceptions)},
			{Names: "--strip-toolchain-annotations", Value: flags.Unused, Set: j.strip("binaryen.*")},
			{Names: "--symbolmap", Value: "[FILE]", Set: j.setSymbolMap},
			{Names: "-ol --optimize-level", Value: "N", Set: andMark(&j.hasLevel, flags.Number(&j.speed, 0, 4))},
			{Names: "-s --shrink-level", Value: "N", Set: andMark(&j.hasLevel, flags.Number(&j.shrink, 0, 2))},
			{Names: "-aimfs --always-inline-max-function-size", Value: "N", Set: flags.Number(&j.alwaysInline, 0, math.MaxInt)},
			{Names: "-ocimfs --one-caller-inline-max-function-size", Value: "N", Set: j.setOneCallerLimit},
			{Names: "--no-full-inline --no-partial-inline", Value: "[FUNCS]", Set: j.addNoInline},
			{Names: "-pa --pass-arg", Value: "KEY@VALUE", Set: j.setPassArg},
			{Names: optimizingPasses, Value: flags.Unused, Set: flags.To(&j.hasPass, true)},
			{Names: ignoredFlags, Value: flags.Unused, Set: flags.Ignore},
			{Names: ignoredValueFlags, Value: "VALUE", Set: flags.Ignore},
			{Names: refusedFlags, Value: "[VALUE]", Set: func(string) error { return errRefused }},
		}},
	}
}

// valuedPasses are the passes of wasm-opt whose value wopt uses.
var valuedPasses = []string{"symbolmap", "no-inline", "no-full-inline", "no-partial-inline"}

// attachValues turns "--no-inline f" into "--no-inline=f", and likewise for the other valuedPasses.
func attachValues(args []string) []string {
	args = slices.Clone(args)
	for i := 0; i+1 < len(args) && args[i] != "--"; i++ {
		isValue := args[i+1] == standardStream || !strings.HasPrefix(args[i+1], "-")
		if isValue && strings.HasPrefix(args[i], "-") && slices.Contains(valuedPasses, strings.TrimLeft(args[i], "-")) {
			args = slices.Replace(args, i, i+2, args[i]+"="+args[i+1])
		}
	}
	return args
}

func (j *job) setSymbolMap(path string) error {
	j.symbolMap = cmp.Or(path, j.symbolMap, standardStream)
	return nil
}

func (j *job) addNoInline(pattern string) error {
	if pattern == "" {
		j.bareNoInline = true
		return nil
	}
	return flags.Append(&j.options.NoInline)(pattern)
}

// setPassArg gives a pass its value, or refuses the argument of a refused pass. All others only tune.
func (j *job) setPassArg(arg string) error {
	key, value, _ := strings.Cut(arg, "@")
	switch j.addPassArg(key, value); {
	case key == assume.ImmutableTables.String():
		j.options.Assume |= assume.ImmutableTables
	case strings.HasPrefix(key, "asyncify-"):
		return j.asyncify.setArg(key, value)
	case key == "symbolmap":
		return j.setSymbolMap(value)
	case slices.Contains(valuedPasses, key) && value != "":
		j.noInlineArg = true
		return j.addNoInline(value)
	}
	for flag := range strings.FieldsSeq(refusedFlags) {
		if strings.HasPrefix("--"+key+"-", flag+"-") {
			return fmt.Errorf("%s: %w", key, errRefused)
		}
	}
	return nil
}

// andMark returns set, made to record that its flag was given.
func andMark(given *bool, set func(string) error) func(string) error {
	return func(value string) error {
		*given = true
		return set(value)
	}
}

func (j *job) strip(patterns ...string) func(string) error {
	return func(string) error {
		j.options.Strip = append(j.options.Strip, patterns...)
		return nil
	}
}

func (j *job) lower(feature wasm.Features) func(string) error {
	return func(string) error {
		j.options.Lower |= feature
		return nil
	}
}

func (w *wasmOptFlags) setOneCallerLimit(value string) error {
	if w.limitsInlining = value != "-1"; !w.limitsInlining {
		return nil
	}
	return flags.Number(&w.oneCallerInline, 0, math.MaxInt)(value)
}

// setLevel returns the Set function of an -O flag. The last level counts. But
// wasm-opt runs each level in turn, so there a final -O1 undoes nothing.
func (w *wasmOptFlags) setLevel(speed, shrink int) func(string) error {
	return func(string) error {
		if w.hasO = true; !w.asWasmOpt() || speed != 1 || w.speed <= 1 {
			w.hasLevel, w.speed, w.shrink = true, speed, shrink
		}
		return nil
	}
}

// level returns the level that results from all the flags.
func (w *wasmOptFlags) level() wopt.Level {
	switch {
	case w.shrink == 2:
		return wopt.Oz
	case w.shrink == 1 || w.hasPass && w.speed == 0:
		return wopt.Os
	case !w.hasLevel && !w.asWasmOpt():
		return wopt.O2
	}
	return [...]wopt.Level{wopt.O0, wopt.O1, wopt.O2, wopt.O3, wopt.O4}[w.speed]
}

// inlineLimit returns the value for Options.NoInlineAbove.
func (w *wasmOptFlags) inlineLimit() int {
	if !w.limitsInlining {
		return 0
	}
	return max(w.oneCallerInline, w.alwaysInline, 1)
}

// withModuleName returns the core module b with a name section that names only the module.
// The section precedes the trailing custom sections, where LLVM's tools require it.
func withModuleName(b []byte, name string) []byte {
	at := len(b)
	for _, s := range slices.Backward(section.Split(b)) {
		if s.ID != wasm.CustomSection {
			break
		}
		at -= len(s.Bytes)
	}
	names := (&wasm.Module{Name: name}).Encode(wasm.EncodeOptions{Names: true})
	return slices.Concat(b[:at], names[section.HeaderSize:], b[at:])
}

// counterparts gives, for the passes of wasm-opt that people skip to keep their
// stack traces, the passes of wopt that do the same.
var counterparts = map[string][]string{
	"inlining":                       {"inline"},
	"inlining-optimizing":            {"inline"},
	"duplicate-function-elimination": {"dedup", "merge"},
	"merge-similar-functions":        {"merge"},
	"outlining":                      {"outline"},
}

// translateSkips replaces the names of wasm-opt's passes with wopt's, or with
// nothing. As wasm-opt, it lets an unknown name pass.
func (s *session) translateSkips(j *job) []string {
	var translated []string
	for _, entry := range j.options.Skip {
		name, _, _ := strings.Cut(entry, "@")
		_, ours := passes.ByName(name)
		switch {
		case ours || name == "ssa" || slices.ContainsFunc(s.Plugins, func(p wopt.Plugin) bool { return p.Pass.Name == name }):
			translated = append(translated, entry)
		case slices.Contains(strings.Fields(optimizingPasses), "--"+entry):
			translated = append(translated, counterparts[entry]...)
		case j.asWasmOpt():
			s.warn("--skip-pass: there is no pass %q", name)
		default:
			translated = append(translated, entry) // for Optimize to refuse
		}
	}
	return translated
}
