package wasm

// The limits on a module. None is below what web engines accept.
const (
	// MaxFileSize bounds an encoded module, in bytes.
	MaxFileSize = 1 << 30
	// MaxItems bounds each index space, and the number of exports.
	MaxItems = 1_000_000
	// MaxElements bounds the length of an element segment.
	MaxElements = 10_000_000
	// MaxLocals bounds a function's parameters and locals together.
	MaxLocals = 50_000
	// MaxArity bounds a function type's parameters, and its results.
	MaxArity = 1000
	// MaxFields bounds a struct's fields and the operands of array.new_fixed.
	MaxFields = 10_000
	// MaxSubtypeDepth bounds a chain of declared supertypes.
	MaxSubtypeDepth = 63
	// MaxNesting bounds the depth of blocks in a function.
	MaxNesting = 1_000_000
	// MaxOperands bounds the height of a function's operand stack.
	MaxOperands = 10_000_000
)
