package wast

import (
	"wopt/wasm"
	"wopt/wasm/text"
)

// wideFunctions compute the ops of wide arithmetic, which no engine here has.
// Each function has the name of its op, and they call nothing.
const wideFunctions = `
(func $i64.add128 (param $al i64) (param $ah i64) (param $bl i64) (param $bh i64) (result i64 i64)
	(local.tee $al (i64.add (local.get $al) (local.get $bl)))
	(i64.add (i64.add (local.get $ah) (local.get $bh)) (i64.extend_i32_u (i64.lt_u (local.get $al) (local.get $bl)))))
(func $i64.sub128 (param $al i64) (param $ah i64) (param $bl i64) (param $bh i64) (result i64 i64)
	(i64.sub (local.get $al) (local.get $bl))
	(i64.sub (i64.sub (local.get $ah) (local.get $bh)) (i64.extend_i32_u (i64.lt_u (local.get $al) (local.get $bl)))))
(func $i64.mul_wide_u` + unsignedProduct + `)
(func $i64.mul_wide_s` + unsignedProduct + `
	(i64.sub (i64.and (i64.shr_s (local.get $a) (i64.const 63)) (local.get $b)))
	(i64.sub (i64.and (i64.shr_s (local.get $b) (i64.const 63)) (local.get $a))))`

// unsignedProduct multiplies by halves.
const unsignedProduct = `
	(param $a i64) (param $b i64) (result i64 i64)
	(local $al i64) (local $ah i64) (local $bl i64) (local $bh i64) (local $middle i64)
	(local.set $al (i64.and (local.get $a) (i64.const 0xffffffff)))
	(local.set $bl (i64.and (local.get $b) (i64.const 0xffffffff)))
	(local.set $ah (i64.shr_u (local.get $a) (i64.const 32)))
	(local.set $bh (i64.shr_u (local.get $b) (i64.const 32)))
	(local.set $middle (i64.add (i64.mul (local.get $ah) (local.get $bl))
		(i64.shr_u (i64.mul (local.get $al) (local.get $bl)) (i64.const 32))))
	(i64.mul (local.get $a) (local.get $b))
	(i64.add (i64.mul (local.get $ah) (local.get $bh)) (i64.shr_u (local.get $middle) (i64.const 32)))
	(i64.add (i64.shr_u
		(i64.add (i64.mul (local.get $al) (local.get $bh)) (i64.and (local.get $middle) (i64.const 0xffffffff)))
		(i64.const 32)))`

// emulateWide turns each op of wide arithmetic into a call.
func emulateWide(binary []byte) ([]byte, error) {
	m, err := wasm.Decode(binary)
	if err != nil {
		return nil, err
	}
	helpers, err := text.Parse([]byte(wideFunctions))
	if err != nil {
		return nil, err
	}
	calls := map[string]wasm.Instr{}
	for _, fn := range helpers.Funcs {
		calls[fn.Name] = wasm.Instr{Op: wasm.Call, A: uint32(len(m.Funcs))}
		fn.Type += wasm.TypeIdx(len(m.Types))
		m.Funcs = append(m.Funcs, fn)
	}
	m.Types = append(m.Types, helpers.Types...)
	var code wasm.Code
	for i := m.NumImports(wasm.FuncSpace); i < len(m.Funcs); i++ {
		if err := code.Decode(&m.Funcs[i]); err != nil {
			return nil, err
		}
		for j, in := range code.Instrs {
			if call, ok := calls[in.Op.String()]; ok {
				code.Instrs[j] = call
			}
		}
		code.Store(&m.Funcs[i], false)
	}
	return m.Encode(wasm.EncodeOptions{}), nil
}

// withoutWide returns a program that an engine without wide arithmetic can run.
func (p *Program) withoutWide() (q *Program, err error) {
	if !p.Features.Has(wasm.FeatureWideArithmetic) {
		return p, nil
	}
	q = p.Rewrite(func(_ int, binary []byte) []byte {
		if err == nil {
			binary, err = emulateWide(binary)
		}
		return binary
	})
	return q, err
}
