package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wopt/check"
	"wopt/internal/format/profiledata"
	"wopt/wasm"
)

// The mutants of one command. The large ones take far longer to compile.
const (
	mutantsOfSmall = 26
	mutantsOfLarge = 6
	// One mutant in confirmEvery is also confirmed in the interpreter, which is slow.
	confirmEvery = 20
)

const commandScript = `
const wasi = new (require('wasi').WASI)({ version: 'preview1', args: ['main'] });
const compiled = new WebAssembly.Module(require('fs').readFileSync(process.argv[1]));
wasi.start(new WebAssembly.Instance(compiled, wasi.getImportObject()));`

// mutantsSuite changes one instruction of a command. If Node then prints
// something else, the check must find a difference.
func mutantsSuite(b *bench, modules []*module) (*table, error) {
	t := &table{title: "Changes of one instruction that change what a command prints", header: []string{"Module", "Changes", "Found"}}
	var missed []error
	total := 0
	for _, m := range modules {
		count, before := mutantsOfSmall, len(missed)
		if isBig(m) {
			count = mutantsOfLarge
		}
		z, err := b.newMutator(m)
		for i := 0; i < count && err == nil; i++ {
			var miss error
			if miss, err = z.try(total%confirmEvery == 0); miss != nil {
				missed = append(missed, miss)
			}
			total++
		}
		if err != nil {
			return t, fmt.Errorf("%s: %w", m.name, err)
		}
		t.add(m.name, fmt.Sprint(count), fmt.Sprint(count-len(missed)+before))
	}
	t.details = len(t.rows)
	t.add("**All**", fmt.Sprint(total), fmt.Sprint(total-len(missed)))
	return t, errors.Join(missed...)
}

// mutator makes the mutants of one command.
type mutator struct {
	*bench
	*rand.Rand
	module              *module
	binary, stdin, want []byte
	decoded             *wasm.Module
	profile             *profiledata.File // lists the functions that the command calls
	timeout             time.Duration
}

func (b *bench) newMutator(m *module) (z *mutator, err error) {
	z = &mutator{bench: b, Rand: rand.New(rand.NewPCG(1, uint64(len(m.name)))), module: m, timeout: time.Hour}
	if z.binary, err = os.ReadFile(m.path); err != nil {
		return nil, err
	}
	if z.stdin, err = os.ReadFile(m.stdin()); err != nil {
		return nil, err
	}
	if z.decoded, err = wasm.Decode(z.binary); err != nil {
		return nil, err
	}
	start := time.Now()
	if z.want, _ = z.prints(m.path); len(z.want) == 0 {
		return nil, errors.New("it prints nothing under Node")
	}
	z.timeout = 4*time.Since(start) + time.Second
	profile, _, err := check.Profile(context.Background(), z.binary, check.Options{WASI: check.WASI{Stdin: z.stdin}})
	if err == nil {
		z.profile, err = profiledata.Parse(profile)
	}
	return z, err
}

// prints runs a command under Node, and reports whether it ended in time.
func (z *mutator) prints(path string) (output []byte, ended bool) {
	ctx, cancel := context.WithTimeout(context.Background(), z.timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, z.node, "-e", commandScript, path)
	if stdin, err := os.Open(z.module.stdin()); err == nil {
		defer func() { _ = stdin.Close() }()
		cmd.Stdin = stdin
	}
	output, _ = cmd.Output() // a trap only cuts the output short
	return output, ctx.Err() == nil
}

// mutate returns the module with one instruction changed, and says which.
func (z *mutator) mutate() (binary []byte, what string, err error) {
	m := z.decoded.Clone()
	for {
		f := z.profile.Functions[z.IntN(len(z.profile.Functions))].Index
		var code wasm.Code
		if err := code.Decode(&m.Funcs[f]); err != nil {
			return nil, "", err
		}
		i := z.IntN(len(code.Instrs))
		if in := &code.Instrs[i]; z.change(in) {
			code.Store(&m.Funcs[f], false)
			return m.Encode(wasm.EncodeOptions{}), fmt.Sprintf("instruction %d of function %d, now %s", i, f, in.Op), nil
		}
	}
}

// change flips a low bit of a constant or an offset, or picks another op of the same type.
func (z *mutator) change(in *wasm.Instr) bool {
	info := in.Op.Info()
	if info.Imm == wasm.ImmI32 || info.Imm == wasm.ImmI64 || info.Imm == wasm.ImmMemArg {
		in.Bits ^= 1 << z.IntN(4)
		return true
	}
	var others []wasm.Op
	for op := wasm.I32Eqz; op <= wasm.F64ReinterpretI64 && len(info.Params) > 0; op++ {
		if other := op.Info(); op != in.Op && slices.Equal(other.Params, info.Params) && slices.Equal(other.Results, info.Results) {
			others = append(others, op)
		}
	}
	if info.Imm != wasm.ImmNone || len(others) == 0 {
		return false
	}
	in.Op = others[z.IntN(len(others))]
	return true
}

// try checks the next mutant that ends under Node and prints something else.
func (z *mutator) try(confirm bool) (miss, err error) {
	path := filepath.Join(z.scratch, "mutant.wasm")
	for {
		mutant, what, err := z.mutate()
		if err = errors.Join(err, os.WriteFile(path, mutant, 0o666)); err != nil {
			return nil, err
		}
		if output, ended := z.prints(path); !ended || bytes.Equal(output, z.want) {
			continue
		}
		found, verdict, err := z.finds(mutant, confirm)
		fmt.Fprintf(os.Stderr, "%s: %s: %s\n", z.module.name, what, verdict)
		if !found && err == nil {
			miss = fmt.Errorf("%s: %s: %s", z.module.name, what, verdict)
		}
		return miss, err
	}
}

func (z *mutator) finds(mutant []byte, confirm bool) (found bool, verdict string, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	report, err := check.Compare(ctx, z.binary, mutant, check.Options{
		WASI: check.WASI{Stdin: z.stdin},
		Progress: func(stage string, _, _ int) {
			if !confirm && strings.HasPrefix(stage, "confirming") {
				cancel()
			}
		},
	})
	if ctx.Err() != nil {
		return true, "the modules differ in the compiler", nil
	}
	if err != nil {
		return false, "", err
	}
	return report.Verdict == check.Different, report.Summary(), nil
}
