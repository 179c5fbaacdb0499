package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// calls holds, by depth, the exports looked up so far. wazero's are not reentrant.
	calls      []map[string]api.Function
	depth      int
	funcIDs    map[uint64]uint64
	exceptions []unsafe.Pointer
}

// CompileWazero compiles a copy for wazero's interpreter or, where it has one,
// its compiler. Only the interpreter tells function references apart.
func CompileWazero(ctx context.Context, binary []byte, interpreted bool) (_ Program, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("wazero broke: %v", cause)
		}
	}()
	config := wazero.NewRuntimeConfig()
	if interpreted {
		config = wazero.NewRuntimeConfigInterpreter()
	}
	p := &wazeroProgram{interpreted: interpreted}
	// The interpreter looks through its context on each call, so it gets a short one.
	p.ctx = context.Background()
	p.runtime = wazero.NewRuntimeWithConfig(ctx, config.WithCoreFeatures(wazeroFeatures).WithDebugInfoEnabled(false))
	err = p.defineHost()
	if err == nil {
		p.compiled, err = p.runtime.CompileModule(ctx, binary)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// WazeroRefusal returns why wazero's interpreter or its compiler cannot take a module, or nil.
func WazeroRefusal(ctx context.Context, binary []byte) error {
	for _, interpreted := range []bool{true, false} {
		p, err := CompileWazero(ctx, binary, interpreted)
		if err != nil {
			return err
		}
		p.Close()
	}
	return nil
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
	_, err := builder.Instantiate(p.ctx)
	return err
}

// errHost unwinds the guest. The host's own error waits in hostErr.
var errHost = errors.New("the host ended the call")

func (p *wazeroProgram) callHost(stack []uint64) {
	answer, err := p.host(int32(stack[0]))
	if err != nil {
		p.hostErr = err
		panic(errHost)
	}
	stack[0] = api.EncodeI32(answer)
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

func (p *wazeroProgram) Instantiate(host Host) (Instance, error) {
	if p.module != nil {
		if err := p.module.Close(p.ctx); err != nil {
			return nil, err
		}
	}
	p.host, p.calls, p.funcIDs, p.exceptions = host, nil, nil, nil
	clear(p.memory.bytes)
	ctx := experimental.WithMemoryAllocator(p.ctx, &p.memory)
	var err error
	p.module, err = p.runtime.InstantiateModule(ctx, p.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	return p, err
}

func (p *wazeroProgram) Close() { _ = p.runtime.Close(p.ctx) } // nothing that it holds can fail to close

func (p *wazeroProgram) Call(export string, args ...uint32) (uint32, error) {
	if p.depth == len(p.calls) {
		p.calls = append(p.calls, map[string]api.Function{})
	}
	f, ok := p.calls[p.depth][export]
	if !ok {
		f = p.module.ExportedFunction(export)
		p.calls[p.depth][export] = f
	}
	stack := make([]uint64, max(1, len(args)))
	for i, arg := range args {
		stack[i] = uint64(arg)
	}
	p.depth++
	err := f.CallWithStack(p.ctx, stack)
	p.depth--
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

func (p *wazeroProgram) Write(_ int, address uint64, bytes []byte) {
	copy(p.memory.bytes[address:], bytes)
}

// linearMemory lends one buffer to instance after instance. Past its length it holds zeros.
type linearMemory struct {
	bytes    []byte
	most     uint64
	shrinkTo uint64 // if not zero, the size to take in place of the one asked for
}

func (m *linearMemory) Allocate(_, most uint64) experimental.LinearMemory {
	m.bytes, m.most = m.bytes[:0], most
	return m
}

func (m *linearMemory) Reallocate(size uint64) []byte {
	if size = cmp.Or(m.shrinkTo, size); size > uint64(cap(m.bytes)) {
		room := min(m.most, max(size, 2*uint64(len(m.bytes))))
		m.bytes = append(make([]byte, 0, room), m.bytes...)
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

func (m *linearMemory) Free() {}
