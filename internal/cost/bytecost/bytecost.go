// Package bytecost holds the usual sizes of the stack code that SSA form leaves unsaid.
package bytecost

// The bytes of each construct, with one-byte indices and labels.
const (
	LocalAccess = 2 // a local.get, local.set or local.tee
	Branch      = 2 // a br or br_if
	Block       = 3 // an opener, its type and its end
)
