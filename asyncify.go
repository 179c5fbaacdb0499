package wopt

// Asyncify asks for a module whose calls can pause: unwind their stack into memory, and rewind it later.
// The output has the exports of Binaryen's protocol; see docs/asyncify.md. With the zero value, any import may pause.
//
// In each list, * stands for any text. A function that has no name goes by that of its export.
type Asyncify struct {
	// Imports, if not empty, names the imports that may pause, as "module.name".
	Imports []string
	// IgnoreImports says that no others do, even if Imports is empty.
	// IgnoreIndirect says that no pause comes below an indirect call, unless Add or Only names the caller.
	IgnoreImports, IgnoreIndirect bool
	// Remove names functions that are not to be instrumented, and Add functions that are.
	// Only names all that are, and goes with neither.
	Remove, Add, Only []string
	// PropagateAdd also instruments the callers of the functions in Add.
	PropagateAdd bool
	// Asserts makes a pause trap where it passes a call that is not instrumented.
	// Verbose writes to Options.Log why each function is, as Options.Explain does.
	Asserts, Verbose bool
	// ImportGlobals takes __asyncify_state and __asyncify_data from "env", and ExportGlobals
	// exports them, so that modules which are linked at run time can share them.
	ImportGlobals, ExportGlobals bool
	// Memory names the exported memory that holds the saved stacks, if there are several. The default is "memory".
	Memory string
	// SecondaryMemoryPages, if positive, adds a memory of that size to hold them.
	SecondaryMemoryPages int
}
