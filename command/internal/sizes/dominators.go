package sizes

import "slices"

// dominators returns the nodes that the root reaches, each after its
// dominators, and each one's immediate dominator. It is Lengauer and Tarjan's
// algorithm with path compression; all its tables go by depth-first number.
func dominators(edges [][]node) (order, idom []node) {
	order, parent, preds := search(edges)
	f := forest{semi: identity(len(order)), best: identity(len(order)), ancestor: slices.Repeat([]node{absent}, len(order))}
	dom, bucket := make([]node, len(order)), make([][]node, len(order))
	for w := node(len(order) - 1); w > 0; w-- {
		for _, v := range preds[w] {
			f.semi[w] = min(f.semi[w], f.semi[f.eval(v)])
		}
		bucket[f.semi[w]] = append(bucket[f.semi[w]], w)
		p := parent[w]
		f.ancestor[w] = p
		for _, v := range bucket[p] {
			if dom[v] = f.eval(v); f.semi[dom[v]] >= f.semi[v] {
				dom[v] = p
			}
		}
		bucket[p] = nil
	}
	idom = make([]node, len(edges))
	for w := 1; w < len(order); w++ {
		if dom[w] != f.semi[w] {
			dom[w] = dom[dom[w]]
		}
		idom[order[w]] = order[dom[w]]
	}
	return order, idom
}

// search numbers the nodes depth first.
func search(edges [][]node) (order, parent []node, preds [][]node) {
	number := slices.Repeat([]node{absent}, len(edges))
	type visit struct{ from, to node }
	for stack := []visit{{root, root}}; len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if number[v.to] == absent {
			number[v.to] = node(len(order))
			order, parent, preds = append(order, v.to), append(parent, v.from), append(preds, nil)
			for _, next := range edges[v.to] {
				stack = append(stack, visit{number[v.to], next})
			}
		}
		preds[number[v.to]] = append(preds[number[v.to]], v.from)
	}
	return order, parent, preds
}

func identity(n int) []node {
	list := make([]node, n)
	for i := range list {
		list[i] = node(i)
	}
	return list
}

// forest holds the part of the search tree that is done.
type forest struct {
	semi, ancestor, best []node
	path                 []node
}

// eval returns the node with the least semidominator on the path from v up to, but not including, its tree's root.
func (f *forest) eval(v node) node {
	f.path = f.path[:0]
	for u := v; f.ancestor[u] != absent && f.ancestor[f.ancestor[u]] != absent; u = f.ancestor[u] {
		f.path = append(f.path, u)
	}
	for _, u := range slices.Backward(f.path) {
		above := f.ancestor[u]
		if f.semi[f.best[above]] < f.semi[f.best[u]] {
			f.best[u] = f.best[above]
		}
		f.ancestor[u] = f.ancestor[above]
	}
	return f.best[v]
}
