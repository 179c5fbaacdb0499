package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wopt/internal/format/input"
	"wopt/wasm"
)

const (
	smallShape = 6_000
	largeShape = 10 * smallShape
)

// times repeats a piece of text n times. In it, # stands for the index and ^ for the index plus one.
func times(n int, piece string) string {
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.ReplaceAll(strings.ReplaceAll(piece, "#", fmt.Sprint(i)), "^", fmt.Sprint(i+1)))
		out.WriteByte('\n')
	}
	return out.String()
}

func exportedFunc(body ...string) string {
	return `(func (export "f") (param $x i32) (param $y i32) (result i32) ` + strings.Join(body, " ") + ` local.get $y)`
}

const (
	step  = " local.get $y local.get $x i32.mul i32.const # i32.xor local.set $y "
	probe = " local.get $y i32.load offset=# "
)

// shapes are the fields of modules on which a careless algorithm takes quadratic time or worse.
var shapes = []struct {
	name   string
	fields func(n int) string
}{
	{"diamonds", func(n int) string {
		return exportedFunc(times(n, probe+"if"+step+"else local.get $x call $host local.set $x end"))
	}},
	{"branch-table", func(n int) string {
		return exportedFunc("loop $top", times(n+1, "block"), "local.get $x br_table", times(n+1, "#"),
			times(n, "end"+step+"i32.const ^ i32.const 7 i32.mul local.set $x"+probe+"br_if $top"), "end end")
	}},
	{"loops-in-a-row", func(n int) string { return exportedFunc(times(n, "loop"+step+probe+"br_if 0 end")) }},
	{"nested-loops", func(n int) string { return exportedFunc(times(n, "loop"+step), times(n, probe+"br_if 0 end")) }},
	{"nested-ifs", func(n int) string {
		return exportedFunc(times(n, "local.get $x i32.const # i32.ne if"+step), times(n, "end"))
	}},
	{"locals", func(n int) string {
		n = n * (wasm.MaxLocals - 2) / largeShape
		return exportedFunc(times(n, "(local $v# i32)"), times(n, probe+"local.set $v#"), "local.get $x call $host drop",
			times(n, "local.get $v# if local.get $v# call $host local.set $y end"))
	}},
	{"stores", func(n int) string {
		return exportedFunc(times(n, "local.get $x"+probe+"i32.store offset=#"))
	}},
	{"tiny-functions", func(n int) string {
		return times(n, "(func $f# (param $x i32) (param $y i32) (result i32)"+step+"local.get $y)") +
			exportedFunc(times(n, "local.get $x local.get $y call $f# local.set $y"))
	}},
	{"call-chain", func(n int) string {
		return times(n, "(func $f^ (param $x i32) (param $y i32) (result i32)"+step+"local.get $x local.get $y call $f#)") +
			"(func $f0 (param i32 i32) (result i32) local.get 1 call $host)" +
			exportedFunc(fmt.Sprintf("local.get $x local.get $y call $f%d local.set $y", n))
	}},
}

func shapeModule(fields string) ([]byte, error) {
	return input.Binary([]byte(`(module (import "env" "host" (func $host (param i32) (result i32))) (memory (export "memory") 1) ` + fields + ")"))
}

// shapesSuite shows how wopt's cost grows with its input. -m names shapes here.
func shapesSuite(b *bench, _ []*module) (*table, error) {
	levels := []string{"-O3", "-Oz"}
	if b.level != "" {
		levels = []string{b.levelOr("")}
	}
	t := &table{title: "Awkward shapes: wopt's cost at 60,000 parts over its cost at 6,000", header: []string{"Shape"}}
	for _, level := range levels {
		t.header = append(t.header, "`"+level+"` CPU time", "Peak memory", "s at 60,000")
	}
	for _, shape := range shapes {
		if b.modules != "" && !slices.Contains(strings.Split(b.modules, ","), shape.name) {
			continue
		}
		row := []string{shape.name}
		for _, level := range levels {
			var costs [2]cost
			for i, n := range []int{smallShape, largeShape} {
				var err error
				if costs[i], err = b.shapeCost(fmt.Sprintf("%s-%d", shape.name, n), shape.fields(n), level); err != nil {
					return t, err
				}
			}
			small, large := costs[0], costs[1]
			row = append(row, fmt.Sprintf("%.1f", large.CPU/small.CPU), fmt.Sprintf("%.1f", large.PeakMiB/small.PeakMiB), fmt.Sprintf("%.2f", large.CPU))
		}
		t.add(row...)
	}
	return t, nil
}

func (b *bench) shapeCost(name, fields, level string) (cost, error) {
	path := filepath.Join(b.scratch, name+".wasm")
	binary, err := shapeModule(fields)
	if err == nil {
		err = os.WriteFile(path, binary, 0o666)
	}
	if err != nil {
		return cost{}, err
	}
	out, err := b.optimize(path, b.woptFlags(level)...)
	return out.cost, err
}
