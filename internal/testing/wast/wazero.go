package wast

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"wopt/internal/format/input"
	"wopt/wasm"
)

// Wazero is wazero's interpreter, which unlike its compiler gets exceptions right.
type Wazero struct{}

// WazeroFeatures are the features that Wazero can run.
const WazeroFeatures = wasm.AllFeatures &^ (wasm.FeatureLegacyExceptions | wasm.FeatureGC | wasm.FeatureMultiMemory |
	wasm.FeatureMemory64 | wasm.FeatureRelaxedSIMD)

// ErrRefused says that wazero would not compile a module, which it does to a
// few valid ones, such as those with a select of exception references.
var ErrRefused = errors.New("wazero refuses the module")

// String names the engine.
func (Wazero) String() string { return "wazero" }

var wazeroPhrases = phrasebook{
	{"wasm error: unreachable", []Ending{Unreachable}},
	{"out of bounds memory access", []Ending{MemoryBounds}},
	{"invalid table access", []Ending{TableBounds, BadIndirectCall}},
	{"indirect call type mismatch", []Ending{BadIndirectCall}},
	{"integer divide by zero", []Ending{DivisionByZero}},
	{"integer overflow", []Ending{IntegerOverflow}},
	{"invalid conversion to integer", []Ending{InvalidConversion}},
	{"null reference", []Ending{NullReference}},
	{"unaligned atomic", []Ending{UnalignedAtomic}},
	{"expected shared memory", []Ending{UnsharedWait}},
	{"stack overflow", []Ending{Exhausts}},
	{"uncaught exception", []Ending{Throws}},
}

func wazeroOutcome(err error) outcome {
	if err == nil {
		return returned()
	}
	message, _, _ := strings.Cut(err.Error(), "\n")
	return outcome{endings: wazeroPhrases.endings(message), message: message}
}

// wazeroRun is the state of one script.
type wazeroRun struct {
	*Program
	runtime    wazero.Runtime
	instances  map[int]api.Module
	registered map[string]api.Module
}

func (Wazero) run(ctx context.Context, p *Program) (outcomes []outcome, err error) {
	config := wazero.NewRuntimeConfigInterpreter().WithCloseOnContextDone(true).WithCoreFeatures(api.CoreFeaturesV2 |
		experimental.CoreFeaturesThreads | experimental.CoreFeaturesTailCall | experimental.CoreFeaturesExtendedConst |
		experimental.CoreFeaturesTypedFunctionReferences | experimental.CoreFeaturesExceptionHandling)
	r := &wazeroRun{p, wazero.NewRuntimeWithConfig(ctx, config), map[int]api.Module{}, map[string]api.Module{}}
	defer func() { err = errors.Join(err, r.runtime.Close(ctx)) }()
	ctx = experimental.WithImportResolver(ctx, func(name string) api.Module { return r.registered[name] })
	host, err := input.Binary([]byte(hostFields))
	if err != nil {
		return nil, err
	}
	if r.registered["spectest"], err = r.instantiate(ctx, host); err != nil {
		return nil, err
	}
	outcomes = make([]outcome, len(p.commands))
	for i, c := range p.commands {
		switch c.Kind {
		case Instantiate:
			instance, err := r.instantiate(ctx, p.binaries[c.Target])
			if errors.Is(err, ErrRefused) {
				return nil, fmt.Errorf("line %d: %w", c.Line, err)
			}
			if outcomes[i] = wazeroOutcome(err); err == nil {
				r.instances[i] = instance
			}
		case Register:
			r.registered[c.Name] = r.instances[c.Target]
		case Invoke, Get:
			outcomes[i] = r.act(ctx, c)
		}
		if ctx.Err() != nil {
			return nil, fmt.Errorf("line %d: %w", c.Line, ctx.Err())
		}
	}
	return outcomes, nil
}

func (r *wazeroRun) instantiate(ctx context.Context, binary []byte) (api.Module, error) {
	// Compiled apart, so that a failed instantiation leaves what it wrote to tables callable.
	compiled, err := r.runtime.CompileModule(ctx, binary)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return r.runtime.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions())
}

func (r *wazeroRun) act(ctx context.Context, c Command) outcome {
	instance := r.instances[c.Target]
	m, export, ok := r.export(c)
	if instance == nil || !ok {
		return outcome{message: "no such instance or export"}
	}
	_, types := signature(m, export)
	if global := instance.ExportedGlobal(c.Name); c.Kind == Get && global != nil {
		return fromWords(types, []uint64{global.Get(), 0})
	}
	fn := instance.ExportedFunction(c.Name)
	if fn == nil {
		return outcome{message: "no such export"}
	}
	words, err := fn.Call(ctx, toWords(c.Args)...)
	if err != nil {
		return wazeroOutcome(err)
	}
	return fromWords(types, words)
}

func toWords(args []Value) (words []uint64) {
	for _, arg := range args {
		switch arg.Class {
		case Host:
			words = append(words, arg.Bits[0]+1) // zero is null
		case V128:
			words = append(words, arg.Bits[:]...)
		default:
			words = append(words, arg.Bits[0])
		}
	}
	return words
}

func fromWords(types []wasm.ValType, words []uint64) outcome {
	results := make([]Value, len(types))
	for i, t := range types {
		if len(words) == 0 {
			return outcome{message: "too few results"}
		}
		if !t.IsRef() {
			results[i], words = takeNumber(t, words)
			continue
		}
		switch {
		case words[0] == 0:
			results[i].Class = Null
		case t.Heap() == wasm.HeapExtern:
			results[i] = Value{Class: Host, Bits: [2]uint64{words[0] - 1}}
		case t.Heap() == wasm.HeapExn:
			results[i].Class = Exn
		default:
			results[i].Class = Func
		}
		words = words[1:]
	}
	return returned(results...)
}
