package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"wopt"
	"wopt/check"
	"wopt/internal/display"
	"wopt/internal/driver"
	"wopt/internal/edit"
	"wopt/internal/format/input"
	"wopt/internal/format/jsonfile"
	"wopt/internal/format/namemap"
	"wopt/wasm"
)

// stages holds the edits around optimization. Each stage is a run of its own, which hands the next
// a whole module with its debug information. So no pass, proof or check has to know of an edit.
type stages struct {
	sideStep bool      // nothing is optimized
	early    edit.Edit // or nil
	last     edit.Edit // an edit that has to follow Asyncify, or nil
	host     []edit.Node
	// final holds what the user asked of the output, where a late stage writes it.
	final wopt.Options
}

func (j *job) settleEdits() (err error) {
	if err := j.settleProgram(); err != nil {
		return err
	}
	if len(j.edits) > 0 && (len(j.check.recordings) > 0 || j.profile != "") {
		return fmt.Errorf("a recording or a profile of the input does not fit it after --%s; make that edit first, and take one of its output", j.edits[0])
	}
	early := j.edits
	// Asyncify's exports and data have the memory's addresses, and the host still gives those 64 bits.
	if i := slices.Index(early, lowerMemory64); i >= 0 && j.asyncify.on {
		early = slices.Concat(early[:i], early[i+1:])
		if j.last, err = j.sequence([]string{lowerMemory64}); err != nil {
			return err
		}
	}
	j.early, err = j.sequence(early)
	return err
}

func (j *job) editsLate() bool { return j.last != nil || j.namesPath() != "" }

// namesPath returns where the names that were minified or found unused go, or "".
func (j *job) namesPath() string {
	if j.graph != "" || j.minify != edit.MinifyNothing {
		return standardStream
	}
	return ""
}

// produceEdited is produce, with the job's edits before and after.
func (s *session) produceEdited(j *job, data []byte) (*outcome, error) {
	if j.early == nil && !j.editsLate() {
		return s.produce(j, data)
	}
	original, err := input.Binary(data)
	if err != nil {
		return nil, err
	}
	if wasm.IsComponent(original) {
		return nil, errors.New("edits apply to core modules, and this is a component, whose other parts would no longer fit")
	}
	if !input.IsCore(data) && j.options.SourceMap != nil {
		return nil, &wopt.SourceMapError{Cause: "a source map needs a core module in the binary format"}
	}
	if err := s.readGraph(j); err != nil {
		return nil, err
	}
	o, early := &j.options, &driver.Result{Output: original}
	if j.early != nil {
		if early, err = s.runEdit(original, j.handingOn(), j.early); err != nil {
			return nil, err
		}
		if o.SymbolMap != nil {
			j.oldSymbols = nil // the module has those names now
		}
		o.SourceMap, o.DebugFile, o.SymbolMap = early.SourceMap, nil, nil
	}
	if j.final = *o; j.editsLate() {
		*o = j.handingOn()
	}
	out, err := s.produce(j, early.Output)
	if o.KeepNames = j.final.KeepNames; out != nil {
		out.input, out.Notes = original, joinNotes(early.Notes, out.Notes)
	}
	return out, err
}

func joinNotes(notes, more []string) []string {
	return append(notes, slices.DeleteFunc(more, func(note string) bool { return slices.Contains(notes, note) })...)
}

func (s *session) readGraph(j *job) error {
	if j.graph == "" {
		return nil
	}
	data, err := s.read(j.graph)
	if err != nil {
		return fmt.Errorf("its graph %w", err)
	}
	if err := jsonfile.DecodeForeign(data, &j.host); err != nil {
		return fmt.Errorf("its graph %w", inFile(j.graph, err))
	}
	for i, n := range j.host {
		if n.Name == "" || n.Import != nil && len(n.Import) != 2 {
			return fmt.Errorf(`its graph %s: node %d needs a "name", and any "import" must be [MODULE, NAME]`, label(j.graph), i+1)
		}
	}
	return nil
}

// handingOn returns the job's options, changed to keep in the module all that a later stage needs.
func (j *job) handingOn() wopt.Options {
	o := j.options
	if !j.wantsDWARF() {
		o.Strip = append(slices.Clip(o.Strip), ".debug_*")
	}
	o.KeepNames, o.SeparateDWARF, o.SourceMapURL, o.SourceMapFromDWARF = true, "", "", false
	return o
}

// runEdit makes an edit, and writes the output as o says.
func (s *session) runEdit(module []byte, o wopt.Options, e edit.Edit) (*driver.Result, error) {
	result, err := driver.Run(s.ctx, module, &driver.Options{
		Level: wopt.O0, Edit: e, Workers: o.Workers, KeepNames: o.KeepNames, Strip: o.Strip,
		SourceMap: o.SourceMap, SourceMapURL: o.SourceMapURL, SourceMapFromDWARF: o.SourceMapFromDWARF,
		SeparateDWARF: o.SeparateDWARF, DebugFile: o.DebugFile, SymbolMap: o.SymbolMap,
	})
	if fault, ok := errors.AsType[*driver.Fault](err); ok {
		return nil, (*wopt.Fault)(fault)
	}
	if cause, ok := errors.AsType[driver.SourceMapError](err); ok {
		return nil, &wopt.SourceMapError{Cause: string(cause)}
	}
	return result, err
}

// editLate makes the edits that follow optimization, in out. It returns what the check should compare, and what it must allow for.
func (s *session) editLate(j *job, out *outcome) ([]wopt.ModuleResult, *check.InterfaceChanges, error) {
	if !j.editsLate() {
		return out.Modules, nil, nil
	}
	var edits []edit.Edit
	var unused edit.Unused
	var renamed namemap.Map
	if j.last != nil {
		edits = append(edits, j.last)
	}
	if j.graph != "" {
		edits = append(edits, edit.RemoveUnused(j.host, &unused))
	}
	if j.minify != edit.MinifyNothing {
		edits = append(edits, edit.Minify(j.minify, &renamed))
	}
	o := j.final
	o.SourceMap, o.DebugFile, o.SymbolMap = out.SourceMap, nil, nil
	late, err := s.runEdit(out.Output, o, edit.Sequence(edits...))
	if err != nil {
		return nil, nil, err
	}
	if out.names, err = s.formatNames(j, unused.Nodes, &renamed); err != nil {
		return nil, nil, err
	}
	unedited := slices.Clone(out.Modules)
	m, edited := &out.Modules[0], late.Modules[0]
	if m.Proof != nil {
		m.Proof = inheritProof(edited.Module, m.Proof)
	}
	inheritOrigins(edited.Module, m.Module)
	m.Output, m.Module, m.Features = edited.Output, edited.Module, edited.Features
	out.Output, out.SourceMap, out.DebugFile, out.Notes = late.Output, late.SourceMap, late.DebugFile, joinNotes(out.Notes, late.Notes)
	if j.last != nil { // the check cannot follow that
		return unedited, nil, nil
	}
	changes := renaming(&renamed, j.minify == edit.MinifyModules)
	changes.Removed = unused.Exports
	return out.Modules, changes, nil
}

// inheritProof returns the part of a proof that is about the functions that m has kept.
func inheritProof(m *wasm.Module, earlier *wopt.Proof) *wopt.Proof {
	unproved, proof := map[wasm.FuncIdx]wopt.UnprovedFunc{}, &wopt.Proof{Unproved: []wopt.UnprovedFunc{}}
	for _, u := range earlier.Unproved {
		unproved[u.Index] = u
	}
	for i := m.NumImports(wasm.FuncSpace); i < len(m.Funcs); i++ {
		fn := &m.Funcs[i]
		u, is := unproved[fn.Origin.Index]
		if proof.Bytes += fn.Size(); is {
			u.Index, u.Bytes = wasm.FuncIdx(i), fn.Size()
			proof.Unproved = append(proof.Unproved, u)
		} else {
			proof.ProvedBytes += fn.Size()
		}
	}
	return proof
}

// inheritOrigins makes m's origins, which refer to the items of earlier, refer to what those came from.
func inheritOrigins(m, earlier *wasm.Module) {
	for i, fn := range m.Funcs {
		if fn.Origin.Known {
			m.Funcs[i].Origin = earlier.Funcs[fn.Origin.Index].Origin
		}
	}
	for i, g := range m.Globals {
		if g.Origin.Known {
			m.Globals[i].Origin = earlier.Globals[g.Origin.Index].Origin
		}
	}
}

// formatNames returns what Binaryen would print, in the form of the version that wopt reports.
func (s *session) formatNames(j *job, unused []string, renamed *namemap.Map) (text []byte, err error) {
	for _, name := range unused {
		text = fmt.Appendf(text, "unused: %s\n", display.Text(name))
	}
	if j.minify == edit.MinifyNothing {
		return text, nil
	}
	version, err := s.binaryenVersion()
	if n, notNumber := strconv.Atoi(version); notNumber == nil && n < namemap.FirstJSONVersion {
		return append(text, renamed.Text()...), err
	}
	return append(text, renamed.JSON()...), err
}
