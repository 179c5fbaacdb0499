package lower

import (
	"wopt/internal/dense"
	"wopt/ir"
)

// pass records e's arguments as reads, but for the one that goes on the stack, which it returns.
func (s *stacker) pass(e ir.Edge) (onStack ir.Value) {
	to := s.f.To(e)
	params := s.f.Params(to)
	for i, arg := range s.f.EdgeArgs(e) {
		if params[i] == s.sites[to].result {
			onStack = arg
		} else {
			s.values[arg].left--
			s.values[arg].reads++
		}
	}
	return onStack
}

// transfer lists a node that sends control along edges.
func (s *stacker) transfer(at position, n *node) {
	f := s.f
	var onStack ir.Value
	switch {
	case n.kind == ifNode:
		dense.Pop(&s.inside)
	case n.kind == tableNode:
		for _, e := range f.Succs(n.block) {
			s.pass(e)
		}
	case n.kind == branchNode && n.scope == functionScope && f.To(n.edge) != s.exit:
		onStack = f.Arg(f.Term(f.To(n.edge)), 0)
	default:
		onStack = s.pass(n.edge)
	}
	if onStack != ir.NoValue {
		if n.kind == branchNode {
			s.discard(onStack)
		}
		s.push(pending{value: onStack})
	}
	s.put(item{kind: nodeItem, id: uint32(at)})
	if n.kind == jumpNode {
		return
	}
	s.put(item{kind: hoistItem, id: uint32(n.block)})
	if n.negated {
		s.put(item{kind: eqzItem})
	}
	s.push(pending{value: f.Arg(n.value, 0)})
}

// discard drops the value v that a br_if leaves behind, unless the next thing done is to push it again.
func (s *stacker) discard(v ir.Value) {
	for i := len(s.items) - 1; ; i-- {
		switch it := &s.items[i]; {
		case it.kind == enterItem:
			continue
		case it.value != v || s.f.Type(v).IsRef():
		case it.kind == getItem:
			s.values[v].reads--
			*it = item{}
			return
		case it.kind == opItem && s.values[v].at == 0:
			*it = item{}
			return
		}
		s.put(item{kind: dropItem})
		return
	}
}
