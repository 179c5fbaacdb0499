// Package bytecost is the cost model's sizes: the usual bytes of the stack code
// that SSA form leaves implicit, and of the items that passes add.
package bytecost

// The bytes of each construct, with one-byte indices and labels.
const (
	LocalAccess  = 2 // a local.get, local.set or local.tee
	GlobalAccess = 2 // a global.get or global.set
	Branch       = 2 // a br or br_if
	Block        = 3 // an opener, its type and its end
	Call         = 2
	Drop         = 1
	Func         = 4 // a function's type index, size, locals and end
	Type         = 3 // a function type, without a byte for each parameter and result
	Global       = 3 // a global, without its constant
)
