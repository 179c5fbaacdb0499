package wasm

// FuncOrigin ties a function of a rewritten module to the function of the
// decoded module that it stands for. Decoding sets it, rewrites keep it true,
// and the encoder ignores it. The zero value marks a new function.
type FuncOrigin struct {
	Known bool
	Index FuncIdx
	// Reshaped says that the signature changed. Params then gives, for each
	// parameter, the original one that it receives, and Results likewise.
	Reshaped bool
	Params   []LocalIdx
	Results  []uint32
	// Assumed lists the arguments that every caller was seen to pass.
	Assumed []AssumedArg
	// Specialized says that it counts on what the rest of the module passes and stores, so it cannot be called alone.
	Specialized bool
}

// AssumedArg says that an original parameter always holds a constant.
type AssumedArg struct {
	Param LocalIdx
	Value Instr
}

// GlobalOrigin ties a global of a rewritten module to the decoded module's.
// The zero value marks a new global.
type GlobalOrigin struct {
	Known bool
	Index GlobalIdx
}
