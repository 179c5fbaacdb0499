package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"unsafe"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"wopt/wasm"
)

// WazeroLacks holds the features that wazero cannot run.
const WazeroLacks = wasm.FeatureGC | wasm.FeatureMemory64 | wasm.FeatureMultiMemory | wasm.FeatureRelaxedSIMD | wasm.FeatureWideArithmetic

// InterpreterFrames is the depth at which wazero's interpreter runs out of stack.
const InterpreterFrames = 2000

const (
	wazeroFeatures = api.CoreFeaturesV2 | experimental.CoreFeaturesThreads | experimental.CoreFeaturesTailCall |
		experimental.CoreFeaturesExtendedConst | experimental.CoreFeaturesExceptionHandling |
		experimental.CoreFeaturesTypedFunctionReferences

	funcRef api.ValueType = 0x70
	exnRef  api.ValueType = 0x69
)

// wazeroTraps maps wazero's messages, since its error type is internal. It has
// one message for all that is out of a table's range; the copy tells them apart.
var wazeroTraps = map[string]Trap{
	"stack overflow":                Exhausted,
	"expected shared memory":        UnsharedWait,
	"unreachable":                   Trap(wasm.TrapUnreachable),
	"out of bounds memory access":   Trap(wasm.TrapMemoryBounds),
	"invalid table access":          Trap(wasm.TrapIndirectCall),
	"indirect call type mismatch":   Trap(wasm.TrapIndirectCall),
	"integer divide by zero":        Trap(wasm.TrapDivideByZero),
	"integer overflow":              Trap(wasm.TrapOverflow),
	"invalid conversion to integer": Trap(wasm.TrapInvalidConversion),
	"null reference":                Trap(wasm.TrapNullReference),
	"unaligned atomic":              Trap(wasm.TrapUnaligned),
}

// wazeroProgram is a Program and its one Instance.
type wazeroProgram struct {
	ctx         context.Context
	runtime     wazero.Runtime
	compiled    wazero.CompiledModule
	interpreted bool

	module  api.Module
	memory  linearMemory
	host    Host
	hostErr error
	// idle holds sets of the exports looked up so far. wazero's are not reentrant, so each call takes a set.
	idle       []map[string]api.Function
	pieces     *pieces // nil if all is compiled at once
	funcIDs    map[uint64]uint64
	exceptions []unsafe.Pointer
	hashes     []uint64
}

// CompileWazero compiles a copy for wazero's interpreter or, where it has one,
// its compiler. Only the interpreter tells function references apart. If lazy,
// each function of a large copy is compiled when it is first called.
func CompileWazero(ctx context.Context, copy *wasm.Module, interpreted, lazy bool) (_ Program, err error) {
	defer recoverWazero(&err)
	// The interpreter looks through its context on each call, so it gets a short one.
	p := &wazeroProgram{ctx: context.Background(), runtime: newRuntime(ctx, interpreted), interpreted: interpreted}
	if lazy && copy.CodeSize() >= leastSplit {
		copy, p.pieces = split(copy, p.runtime)
	}
	err = p.defineHost()
	if err == nil {
		p.compiled, err = p.runtime.CompileModule(ctx, copy.Encode(wasm.EncodeOptions{}))
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// WazeroRefusal returns why wazero's interpreter or its compiler cannot take a module, or nil.
func WazeroRefusal(ctx context.Context, m *wasm.Module) (err error) {
	defer recoverWazero(&err)
	binary := m.Encode(wasm.EncodeOptions{})
	for _, interpreted := range []bool{true, false} {
		runtime := newRuntime(ctx, interpreted)
		_, err := runtime.CompileModule(ctx, binary)
		if err = cmp.Or(err, runtime.Close(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func recoverWazero(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("wazero broke: %v", cause)
	}
}

func newRuntime(ctx context.Context, interpreted bool) wazero.Runtime {
	config := wazero.NewRuntimeConfig()
	if interpreted {
		config = wazero.NewRuntimeConfigInterpreter()
	}
	return wazero.NewRuntimeWithConfig(ctx, config.WithCoreFeatures(wazeroFeatures).WithDebugInfoEnabled(false))
}

func (p *wazeroProgram) defineHost() error {
	builder := p.runtime.NewHostModuleBuilder("host")
	define := func(name string, f func(stack []uint64), param api.ValueType, results ...api.ValueType) {
		call := api.GoFunc(func(_ context.Context, stack []uint64) { f(stack) })
		builder.NewFunctionBuilder().WithGoFunction(call, []api.ValueType{param}, results).Export(name)
	}
	define("call", p.callHost, api.ValueTypeI32, api.ValueTypeI32)
	define("funcID", func(stack []uint64) { stack[0] = p.funcID(stack[0]) }, funcRef, api.ValueTypeI64)
	define("object", func([]uint64) {}, api.ValueTypeI64, api.ValueTypeExternref)
	define("objectID", func([]uint64) {}, api.ValueTypeExternref, api.ValueTypeI64)
	define("keep", p.keepException, exnRef)
	define(loadName, p.load, api.ValueTypeI32)
	_, err := builder.Instantiate(p.ctx)
	return err
}

// errHost unwinds the guest. The host's own error waits in hostErr.
var errHost = errors.New("the host ended the call")

func (p *wazeroProgram) callHost(stack []uint64) {
	answer, err := p.host(int32(stack[0]))
	p.abortOn(err)
	stack[0] = api.EncodeI32(answer)
}

func (p *wazeroProgram) abortOn(err error) {
	if err != nil {
		p.hostErr = err
		panic(errHost)
	}
}

func (p *wazeroProgram) load(stack []uint64) {
	p.abortOn(p.pieces.load(p.ctx, p.module, wasm.FuncIdx(stack[0])))
}

// funcID finds a function by its reference, which in the interpreter is a lasting address.
func (p *wazeroProgram) funcID(ref uint64) uint64 {
	if ref == 0 || !p.interpreted {
		return min(ref, 1)
	}
	if p.funcIDs == nil {
		p.funcIDs = map[uint64]uint64{}
		lookUp := p.module.ExportedFunction("ref")
		for index := uint64(0); ; index++ {
			refs, err := lookUp.Call(p.ctx, index)
			if err != nil {
				break
			}
			p.funcIDs[refs[0]] = index + 1
		}
	}
	return p.funcIDs[ref]
}

// keepException saves an exception from the collector, which cannot see
// wazero's references to it: they are integers.
func (p *wazeroProgram) keepException(stack []uint64) {
	p.exceptions = append(p.exceptions, *(*unsafe.Pointer)(unsafe.Pointer(&stack[0])))
}

func (p *wazeroProgram) Instantiate(host Host, _ []Reference) (_ Instance, err error) {
	defer recoverWazero(&err)
	p.Release()
	p.host = host
	ctx := experimental.WithMemoryAllocator(p.ctx, &p.memory)
	p.module, err = p.runtime.InstantiateModule(ctx, p.compiled, anonymous)
	return p, err
}

// anonymous has a source of random bytes, which nothing reads, since wazero's own takes 5 kB for each instance.
var anonymous = wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(strings.NewReader(""))

// Release closes modules, none of which holds anything that can fail to close.
func (p *wazeroProgram) Release() {
	if p.module != nil {
		_ = p.module.Close(p.ctx)
	}
	if p.pieces != nil {
		p.pieces.unload(p.ctx)
	}
	p.module, p.idle, p.funcIDs, p.exceptions = nil, nil, nil, nil
	p.memory.release()
}

func (p *wazeroProgram) Close() {
	p.Release()
	_ = p.runtime.Close(p.ctx)
	p.memory.close()
}

func (p *wazeroProgram) Call(export string, args ...uint32) (uint32, error) {
	if len(p.idle) == 0 {
		p.idle = append(p.idle, map[string]api.Function{})
	}
	exports := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	f, ok := exports[export]
	if !ok {
		f = p.module.ExportedFunction(export)
		exports[export] = f
	}
	stack := make([]uint64, max(1, len(args)))
	for i, arg := range args {
		stack[i] = uint64(arg)
	}
	err := f.CallWithStack(p.ctx, stack)
	p.idle = append(p.idle, exports)
	if err == nil {
		return uint32(stack[0]), nil
	}
	if errors.Is(err, errHost) {
		return 0, p.hostErr
	}
	message, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "wasm error: "), "\n")
	if trap, ok := wazeroTraps[message]; ok {
		return 0, trap
	}
	return 0, errors.New("wazero: " + message)
}

func (p *wazeroProgram) Size(int) uint64 { return uint64(len(p.memory.bytes)) }

// Shrink asks to grow, since wazero then takes whatever buffer the allocator gives.
func (p *wazeroProgram) Shrink(_ int, size uint64) bool {
	p.memory.shrinkTo = size
	p.module.Memory().Grow(1)
	p.memory.shrinkTo = 0
	return uint64(p.module.Memory().Size()) == size
}

func (p *wazeroProgram) Read(_ int, address, length uint64) []byte {
	return p.memory.bytes[address : address+length]
}

var hashSeed = maphash.MakeSeed()

func (p *wazeroProgram) Hash(memory int, addresses []uint64, length uint64) []uint64 {
	p.hashes = p.hashes[:0]
	for _, address := range addresses {
		data, hash := p.Read(memory, address, length), uint64(0)
		if allZeros := data[0] == 0 && bytes.Equal(data[1:], data[:length-1]); !allZeros {
			hash = maphash.Bytes(hashSeed, data)
		}
		p.hashes = append(p.hashes, hash)
	}
	return p.hashes
}

func (p *wazeroProgram) Write(_ int, address uint64, bytes []byte) {
	copy(p.memory.bytes[address:], bytes)
}

func (p *wazeroProgram) Lend(r Reference) uint64 { return r.ID }

func (p *wazeroProgram) Forget(uint64) {}
