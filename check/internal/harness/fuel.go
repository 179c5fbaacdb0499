package harness

import "wopt/wasm"

const (
	shortFunction  = 32 // instructions; so short a function that calls nothing is free
	tableWriteCost = 20
	pageCost       = 512
	bytesPerUnit   = 5 // as a shift
)

// cost guesses how many instructions run on one way through a function or a loop.
func cost(length int) int32 { return int32(4 + min(length/2, 100)) }

// charge burns fuel. It returns where the amount stands.
func (w *body) charge(amount int32) (at int) {
	if w.Compact {
		w.emit(i32(amount), call(w.charger()))
		return len(w.Instrs) - 2
	}
	at = len(w.Instrs) + 1
	w.burn(i32(amount))
	return at
}

// charger returns the function that burns as much fuel as its argument.
func (b *builder) charger() wasm.FuncIdx {
	return b.helper(helperKey{job: "charge"}, types{wasm.I32}, nil, func(w *body) { w.burn(get(0)) })
}

func (w *body) burn(amount wasm.Instr) {
	fuel, setFuel := with(wasm.GlobalGet, w.fuel), with(wasm.GlobalSet, w.fuel)
	refuel := w.helper(helperKey{job: "refuel"}, nil, nil, func(w *body) {
		w.emit(op(wasm.Loop), fuel, i32(CodeRefuel), call(hostCall), op(wasm.I32Add), setFuel)
		w.emit(fuel, i32(0), op(wasm.I32LtS), with(wasm.BrIf, uint32(0)), op(wasm.End))
	})
	w.emit(fuel, amount, op(wasm.I32Sub), setFuel, fuel, i32(0), op(wasm.I32LtS), op(wasm.If), call(refuel), op(wasm.End))
}
