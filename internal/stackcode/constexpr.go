package stackcode

import "wopt/wasm"

// ConstOperands returns how many operands an instruction of a constant expression takes.
func ConstOperands(m *wasm.Module, in wasm.Instr) int {
	switch in.Op {
	case wasm.StructNew:
		return len(m.Types[in.Type()].Fields)
	case wasm.ArrayNewFixed:
		return int(in.B)
	case wasm.ArrayNew:
		return 2
	case wasm.ArrayNewDefault, wasm.AnyConvertExtern, wasm.ExternConvertAny:
		return 1
	}
	return len(in.Op.Info().Params)
}
