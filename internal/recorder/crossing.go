package recorder

import (
	"slices"

	"wopt/internal/format/recording"
	"wopt/wasm"
)

// Nothing in Wasm can catch a trap, so the journal does not say when frames are
// unwound. Each answer names the call that it answers, and Pack works out the rest.

// entered is the body of a function by which the host runs perform.
func (c *copier) entered(f *function, kind recording.Kind, label uint32, t *wasm.Type, perform code) code {
	run := c.guarded(f, t, perform, func(tag code, count int) code { return c.note(recording.Threw, i32(0), tag, count) }, 0)
	results, pop := f.pop(t.Results)
	return seq(
		c.note(kind, i32(label), i32(0), numValues(t.Params)), c.values(t.Params, 0, fromHost), c.arrive(),
		run, pop,
		c.note(recording.Return, i32(0), i32(0), numValues(t.Results)), c.values(t.Results, results, 0),
		gets(results, len(t.Results)))
}

// callingOut is the body of a function by which the module has the host run perform.
func (c *copier) callingOut(f *function, kind recording.Kind, port uint32, place code, t *wasm.Type, perform code) code {
	number := f.local(wasm.I32)
	run := c.guarded(f, t, perform, func(tag code, count int) code { return c.note(recording.Throw, get(number), tag, count) }, fromHost)
	results, pop := f.pop(t.Results)
	return seq(
		set(number, c.event(kind, i32(port), place, numValues(t.Params))), c.values(t.Params, 0, 0),
		run, pop,
		c.note(recording.Answer, get(number), i32(0), numValues(t.Results)), c.values(t.Results, results, fromHost), c.arrive(),
		gets(results, len(t.Results)))
}

// arrive looks for what the host has done that no access would find.
func (c *copier) arrive() code {
	return call(c.helper(helperKey{job: "arrive"}, nil, nil, func(*function) code {
		out := c.epoch.set(plus(c.epoch.get(), i32(1)))
		for index, memory := range c.memories {
			if c.first.Map(wasm.MemorySpace, uint32(index)) == uint32(index) {
				out = append(out, memory.arrive()...)
			}
		}
		for index, t := range c.tables {
			if t != nil && c.first.Map(wasm.TableSpace, uint32(index)) == uint32(index) {
				out = append(out, t.arrive()...)
			}
		}
		return out
	}))
}

// guarded runs perform on the function's parameters. If the module can catch, an
// exception that passes is noted, in the dialect of the module, and thrown again.
func (c *copier) guarded(f *function, t *wasm.Type, perform code, note func(tag code, count int) code, how int) code {
	perform = seq(gets(0, len(t.Params)), perform)
	if c.features&(wasm.FeatureExceptions|wasm.FeatureLegacyExceptions) == 0 {
		return perform
	}
	var tags []wasm.TagIdx
	var handlers []code
	for tag := range wasm.TagIdx(len(c.source.Tags)) {
		tags, handlers = append(tags, tag), append(handlers, c.handler(f, tag, note, how))
	}
	handlers = append(handlers, note(i32(recording.HostTag), 0))
	for i := range handlers {
		if how&fromHost != 0 {
			handlers[i] = seq(handlers[i], c.arrive())
		}
	}
	results := uint64(wasm.IndexedBlock(c.funcType(nil, t.Results)))
	if c.features.Has(wasm.FeatureExceptions) {
		return c.tryTable(f, results, perform, tags, handlers)
	}
	out := seq(code{{Op: wasm.Try, Bits: results}}, perform)
	for i, handler := range handlers {
		catch := do(wasm.CatchAll)
		if i < len(tags) {
			catch = on(wasm.CatchTag, tags[i])
		}
		out = append(out, seq(catch, handler, do(wasm.Rethrow))...)
	}
	return do(wasm.End, out)
}

// tryTable has a handler for each tag, and one more for all others.
func (c *copier) tryTable(f *function, results uint64, perform code, tags []wasm.TagIdx, handlers []code) code {
	exception := f.local(wasm.ExnRef)
	out := code{{Op: wasm.Block, Bits: results}, {Op: wasm.Block, Bits: uint64(wasm.ResultBlock(wasm.ExnRef))}}
	for _, tag := range slices.Backward(tags) {
		caught := c.funcType(nil, slices.Concat(c.source.TagType(tag).Params, types{wasm.ExnRef}))
		out = append(out, wasm.Instr{Op: wasm.Block, Bits: uint64(wasm.IndexedBlock(caught))})
	}
	for i, tag := range tags {
		f.catches = append(f.catches, wasm.Catch{WithRef: true, Tag: tag, Label: wasm.LabelIdx(i)})
	}
	f.catches = append(f.catches, wasm.Catch{All: true, WithRef: true, Label: wasm.LabelIdx(len(tags))})
	out = seq(out, code{{Op: wasm.TryTable, B: uint32(len(f.catches)), Bits: results}}, perform, do(wasm.End), on(wasm.Br, uint32(len(handlers))))
	for _, handler := range handlers {
		out = append(out, seq(do(wasm.End), set(exception, nil), handler, do(wasm.ThrowRef, get(exception)))...)
	}
	return do(wasm.End, out)
}

// handler takes a tag's payload off the stack, and notes the exception.
func (c *copier) handler(f *function, tag wasm.TagIdx, note func(tag code, count int) code, how int) code {
	payload := c.source.TagType(tag).Params
	first, out := f.pop(payload)
	if port, ok := c.ports[wasm.ExternTag][uint32(tag)]; ok {
		if slices.ContainsFunc(payload, c.isFuncRef) {
			out = seq(out, c.refuse(typedReference))
		}
		return seq(out, note(i32(recording.FirstTag+port), numValues(payload)), c.values(payload, first, how))
	}
	// The host can only throw a private exception again. This sum tells whether it is the last that it got.
	sum := code{wasm.ConstI64(int64(tag) + 1)}
	for i, t := range payload {
		if !t.IsRef() {
			sum = do(wasm.I64Add, do(wasm.I64Mul, sum, code{wasm.ConstI64(1<<40 + 435)}), words(t, get(first+uint32(i)))[0])
		}
	}
	out = seq(out, note(i32(recording.PrivateTag), 0))
	if how&fromHost == 0 {
		return seq(out, c.thrown.set(sum))
	}
	return seq(out, when(do(wasm.I64Ne, sum, c.thrown.get()), c.refuse(olderException)))
}
