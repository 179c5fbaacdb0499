package prove

import (
	"wopt/internal/dense"
	"wopt/internal/format/lead"
	"wopt/internal/prove/term"
	"wopt/wasm"
)

// maxLeadFacts bounds the facts from which a lead is made.
const maxLeadFacts = 400

// suspicion is a simulation's state for leads. No proof rests on it.
type suspicion struct {
	params  []term.ID
	entered []term.ID // the globals, at the start
	doubt   term.ID   // the last condition on values that could not be shown
	// suspected holds on the first path that failed, if the sides differ there.
	suspected term.ID
}

// suspect notes the current path, which is about to fail.
func (s *simulation) suspect(doubt term.ID) {
	if x, y, ok := s.Memories(doubt); ok {
		doubt = term.True
		for cond := range s.Differences(x, y, false) {
			doubt = s.And(doubt, cond)
		}
	}
	left, ways := maxLeadFacts, map[*merge]term.ID{}
	var path func(f, above *fact) term.ID
	// wayInto ties the phis of m to what one of its first arrivals brings.
	wayInto := func(m *merge) term.ID {
		if ways[m] != term.None {
			return ways[m]
		}
		ways[m] = term.False // an arrival that has passed m is no first one
		some := term.False
		for _, in := range m.arrivals[:m.early] {
			way := path(in.facts, m.facts)
			for i, leader := range m.leaders {
				if leader == i && m.variables[i].slot < m.variables[i].side.state {
					way = s.And(way, s.Eq(m.values[i], in.values[i]))
				}
			}
			some = s.Or(some, way)
		}
		ways[m] = some
		return some
	}
	path = func(f, above *fact) term.ID {
		cond := term.True
		for ; f != above && left > 0; f, left = f.up, left-1 {
			if f.merge != nil {
				cond = s.And(cond, wayInto(f.merge))
			} else {
				cond = s.And(cond, f.cond)
			}
		}
		return cond
	}
	s.suspected = s.And(path(s.facts, nil), s.Not(doubt))
	for i, g := range s.globals {
		if init := s.m.Globals[g.index].Init; len(init) == 1 && isConstant(init[0].Op) {
			s.suspected = s.And(s.suspected, s.Eq(s.entered[i], s.Constant(init[0].Unplaced())))
		}
	}
}

// lead returns an input that takes the path on which the last pass failed, or nil.
func (s *simulation) lead(origin *wasm.FuncOrigin) *lead.Input {
	if s.suspected == term.None || !origin.Known {
		return nil
	}
	model, ok := s.Satisfy(s.suspected)
	if !ok {
		return nil
	}
	in := &lead.Input{Func: origin.Index, Memory: model.Bytes()}
	for i, x := range s.params {
		if origin.Reshaped {
			i = int(origin.Params[i])
		}
		in.Args = dense.Grown(in.Args, i+1)
		in.Args[i] = model.Value(x)
	}
	return in
}
