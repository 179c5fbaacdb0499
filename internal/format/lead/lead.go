// Package lead is what the prover hands to the check: inputs on which a step that it could not prove may be wrong.
package lead

import "wopt/wasm"

// Input is a call of one function of the input module.
type Input struct {
	Func wasm.FuncIdx
	// Args holds the bits of the arguments. Missing ones are zero.
	Args []uint64
	// Memory holds some bytes of the first memory, by address.
	Memory map[uint64]byte
}
