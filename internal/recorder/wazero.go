package recorder

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"wopt/internal/format/recording"
	"wopt/wasm"
)

// Wazero makes instances of a copy in one wazero runtime, and keeps their journals.
type Wazero struct {
	*Module
	shadows      []string
	runtime      wazero.Runtime
	copy, shadow wazero.CompiledModule
	folder       string
	open         sync.Map // of *journal, by the api.Module that calls it

	mu   sync.Mutex
	made int
	// unused holds the shadows of closed instances. They cannot be closed with those, since the runtime may be locked then.
	unused []api.Module
	err    error // the first that a journal met
}

// ForWazero compiles the copy. Its journals go to a working folder.
func (m *Module) ForWazero(ctx context.Context, runtime wazero.Runtime, folder string) (w *Wazero, err error) {
	// A runtime may record several modules, and each defines a host module.
	name := "wopt.journal." + rand.Text()
	binary, shadows := m.copy(name, false)
	w = &Wazero{Module: m, shadows: shadows, runtime: runtime, folder: folder}
	host := runtime.NewHostModuleBuilder(name)
	for index, f := range journalFuncs {
		method := journalMethods[index]
		host.NewFunctionBuilder().WithGoModuleFunction(api.GoModuleFunc(func(ctx context.Context, caller api.Module, stack []uint64) {
			if j := w.journalOf(ctx, caller); j != nil {
				method(j, stack)
			}
		}), valueTypes(f.params), valueTypes(f.results)).Export(f.name)
	}
	if _, err = host.Instantiate(ctx); err != nil {
		return nil, err
	}
	if w.shadow, err = runtime.CompileModule(ctx, shadowModule().Encode(wasm.EncodeOptions{})); err != nil {
		return nil, err
	}
	w.copy, err = runtime.CompileModule(ctx, binary)
	return w, err
}

func valueTypes(list types) (converted []api.ValueType) {
	for _, t := range list {
		if t.IsRef() {
			converted = append(converted, api.ValueType(t.Heap()))
		} else {
			converted = append(converted, api.ValueType(t))
		}
	}
	return converted
}

// newJournal is the key of the context's value while an instance starts.
type newJournal struct{}

// journalOf learns which instance a journal is for from the first call of its
// start function. It returns nil for one that has been closed.
func (w *Wazero) journalOf(ctx context.Context, caller api.Module) *journal {
	if j, ok := w.open.Load(caller); ok {
		return j.(*journal)
	}
	j, ok := ctx.Value(newJournal{}).(*journal)
	if !ok || j.caller != nil {
		return nil
	}
	j.caller = caller
	w.open.Store(caller, j)
	return j
}

// Instantiate makes an instance, and runs the start functions of config.
func (w *Wazero) Instantiate(ctx context.Context, config wazero.ModuleConfig) (api.Module, error) {
	w.closeUnused(ctx)
	w.mu.Lock()
	w.made++
	file, err := os.Create(filepath.Join(journals(w.folder), fmt.Sprintf("%09d", w.made)))
	w.mu.Unlock()
	if err != nil {
		return nil, err
	}
	j := &journal{file: file, out: bufio.NewWriter(file), functions: map[uint64]uint64{}, cells: map[[2]uint32]uint64{}}
	shadows := map[string]api.Module{}
	release := sync.OnceFunc(func() {
		w.end(j)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.unused = slices.AppendSeq(w.unused, maps.Values(shadows))
	})
	for _, name := range w.shadows {
		shadow, err := w.runtime.InstantiateModule(ctx, w.shadow, wazero.NewModuleConfig().WithName(""))
		if err != nil {
			release()
			return nil, err
		}
		shadows[name] = shadow
	}
	ctx = experimental.WithImportResolver(context.WithValue(ctx, newJournal{}, j), func(name string) api.Module { return shadows[name] })
	ctx = experimental.WithCloseNotifier(ctx, experimental.CloseNotifyFunc(func(context.Context, uint32) { release() }))
	module, err := w.runtime.InstantiateModule(ctx, w.copy, config)
	if module == nil {
		release()
	}
	return module, err
}

func (w *Wazero) closeUnused(ctx context.Context) {
	w.mu.Lock()
	unused := w.unused
	w.unused = nil
	w.mu.Unlock()
	for _, shadow := range unused {
		_ = shadow.Close(ctx) // it holds only memory
	}
}

// end closes a journal, unless it is closed.
func (w *Wazero) end(j *journal) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if j.file == nil {
		return
	}
	w.open.Delete(j.caller)
	j.event([]uint64{uint64(recording.Fail), 0, 0, 0})
	w.err = cmp.Or(w.err, errors.Join(j.out.Flush(), j.file.Close()))
	j.file = nil
}

// Stop closes all journals. No instance may run from then on.
func (w *Wazero) Stop(ctx context.Context) error {
	w.closeUnused(ctx)
	for _, j := range w.open.Range {
		w.end(j.(*journal))
	}
	return w.err
}

// journal does in Go what journal.js does, for an engine that has no GC objects.
type journal struct {
	file      *os.File
	out       *bufio.Writer
	caller    api.Module
	hostCalls uint64
	functions map[uint64]uint64 // a label, by reference
	cells     map[[2]uint32]uint64
}

var journalMethods = [...]func(*journal, []uint64){
	journalEvent: (*journal).event, journalValue: (*journal).value, journalWord: (*journal).word, journalObject: (*journal).object,
	journalChanged: (*journal).changed, journalAnnounce: (*journal).announce, journalIdentify: (*journal).identify,
}

// low drops what wazero leaves in the upper half of an i32.
func low(word uint64) uint64 { return uint64(uint32(word)) }

func (j *journal) event(stack []uint64) {
	kind := recording.Kind(stack[0])
	j.out.Write(recording.AppendHead(j.out.AvailableBuffer(), kind, low(stack[1]), low(stack[2]), int(low(stack[3]))))
	if kind == recording.Import || kind == recording.Indirect {
		j.hostCalls++
	}
	stack[0] = j.hostCalls
}

func (j *journal) put(v recording.Value) {
	j.out.Write(recording.AppendValue(j.out.AvailableBuffer(), v))
}

func (j *journal) value(stack []uint64) {
	j.put(recording.Value{Kind: recording.ValueKind(stack[0]), Bits: low(stack[1]) | stack[2]<<32})
}

func (j *journal) word(stack []uint64) {
	var mask byte
	for i, changed := 0, low(stack[4])|stack[5]<<32; i < 8; i++ {
		if byte(changed>>(8*i)) != 0 {
			mask |= 1 << i
		}
	}
	j.event([]uint64{uint64(recording.Write), stack[0], stack[1], 2})
	j.put(recording.Value{Kind: recording.Bytes, Bytes: binary.LittleEndian.AppendUint64(nil, low(stack[2])|stack[3]<<32)})
	j.put(recording.Value{Kind: recording.Bytes, Bytes: []byte{mask}})
}

func (j *journal) object(stack []uint64) {
	if stack[0] == 0 {
		j.put(recording.Value{Kind: recording.Null})
	} else {
		j.put(recording.Value{Kind: recording.Opaque})
	}
}

func (j *journal) changed(stack []uint64) {
	ref, at := stack[0], [2]uint32{uint32(stack[1]), uint32(stack[2])}
	if stack[0] = 0; j.cells[at] != ref {
		j.cells[at], stack[0] = ref, 1
	}
}

func (j *journal) announce(stack []uint64) { j.functions[stack[0]] = low(stack[1]) }

func (j *journal) identify(stack []uint64) {
	label, ok := j.functions[stack[0]]
	if stack[0] = label; !ok {
		stack[0] = api.EncodeI32(-1)
	}
}
