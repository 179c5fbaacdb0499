package asyncify

import (
	"fmt"
	"strings"

	"wopt/wasm"
)

// Explain says, for each instrumented function, by what calls it gets to a pause.
func (j *Job) Explain() (lines []string) {
	g := j.graph
	for f := range g.funcs {
		if !j.rewrites(f) {
			continue
		}
		var path []string
		for n := f; j.nodes[n].because != n; {
			switch n = j.nodes[n].because; {
			case n == g.unknown():
				path = append(path, "an indirect call that may go anywhere")
			case !g.isFunc(n):
				path = append(path, "an indirect call")
			default:
				path = append(path, describe(g.m, wasm.FuncIdx(n)))
			}
			if len(path) == longestPath && j.nodes[n].because != n {
				path = append(path, "...")
				break
			}
		}
		how := "may pause"
		if j.nodes[f].pause == final {
			how = "may pause, never to return,"
		}
		lines = append(lines, fmt.Sprintf("%s %s through %s", describe(g.m, wasm.FuncIdx(f)), how, strings.Join(path, " -> ")))
	}
	return lines
}

// longestPath keeps the explanations of a long chain of calls linear in size.
const longestPath = 32
