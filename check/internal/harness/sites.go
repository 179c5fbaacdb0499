package harness

import "wopt/wasm"

func (r *rewriter) mayRecord() bool { return r.Operands && r.live && len(r.Sites) < r.mostSites }

// addSite returns the address of a new site's record.
func (r *rewriter) addSite(s Site) uint64 {
	s.Block = r.blocks - 1
	r.Sites = append(r.Sites, s)
	return r.Layout.Sites + SiteSize*uint64(len(r.Sites)-1)
}

// record stores the low half of an integer local.
func (w *body) record(address uint64, local uint32, t wasm.ValType) {
	w.emit(w.base(), get(local), private(addressing(t == wasm.I64).op(wasm.I32Store, wasm.I64Store32).Op, address))
}

// recordLoad comes before the load in. Next holds the code after it.
func (r *rewriter) recordLoad(in wasm.Instr, next []wasm.Instr) {
	const lookAhead = 6
	site := Site{Offset: in.Offset(), Type: in.Op.Info().Results[0], Width: in.Op.Info().Width}
	for _, later := range next[:min(len(next), lookAhead)] {
		if later.Op >= wasm.I32Const && later.Op <= wasm.F64Const && site.Use.Op == 0 {
			site.Use = later
		} else if later.Op == wasm.BrTable || later.Op == wasm.CallIndirect {
			site.Use = later
			break
		}
	}
	t := r.addressing(in.A).typ()
	address := r.temp(t, roleAddress)
	r.emit(tee(address))
	r.record(r.addSite(site), address, t)
}

func isComparison(op wasm.Op) bool {
	return op >= wasm.I32Eq && op <= wasm.I32GeU || op >= wasm.I64Eq && op <= wasm.I64GeU
}

func (r *rewriter) recordComparison(in wasm.Instr) {
	t := in.Op.Info().Params[0]
	left, right, record := r.temp(t, roleValue), r.temp(t, roleSecondValue), r.addSite(Site{Type: t, Ordered: !in.Op.Info().Commutative})
	r.emit(set(right), tee(left), get(right))
	r.record(record, left, t)
	r.record(record+4, right, t)
}
