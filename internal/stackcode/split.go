package stackcode

import (
	"encoding/binary"

	"wopt/passes/pass"
	"wopt/wasm"
)

// Split divides each class by key, and returns the parts that have two or more
// members. Members keep their order, and parts follow their first members.
func Split[Member any, Key comparable](classes [][]Member, key func(Member) Key) [][]Member {
	var result [][]Member
	for _, class := range classes {
		var parts [][]Member
		index := map[Key]int{}
		for _, member := range class {
			k := key(member)
			i, ok := index[k]
			if !ok {
				i, index[k], parts = len(parts), len(parts), append(parts, nil)
			}
			parts[i] = append(parts[i], member)
		}
		for _, part := range parts {
			if len(part) > 1 {
				result = append(result, part)
			}
		}
	}
	return result
}

// Key returns bytes that are equal only where fn's type and locals, and code, are equal.
func Key(s *pass.Settings, fn *wasm.Func, code *wasm.Code) string {
	key := binary.AppendUvarint(nil, uint64(fn.Type))
	for _, run := range fn.Locals {
		key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(run.Type)), uint64(run.Count))
	}
	var encoded wasm.Func
	code.Store(&encoded, false)
	key = append(append(key, 0), encoded.Body...)
	for i := 0; s.KeepTrapSites && i < len(code.Instrs); i++ {
		key = binary.AppendUvarint(key, uint64(TrapSite(s, &code.Instrs[i])))
	}
	return string(key)
}

// TrapSite returns the position of an instruction that may itself trap, and
// zero for any other. With KeepTrapSites, code is shared only if these
// agree, so that a source map still leads each trap to its own line.
func TrapSite(s *pass.Settings, in *wasm.Instr) uint32 {
	if in.Op == wasm.Call || in.Op == wasm.ReturnCall || in.Op.Info().Effects&wasm.AnyTrap == 0 {
		return 0
	}
	return s.Positions.Plain(in.Pos)
}
