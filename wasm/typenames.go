package wasm

import (
	"fmt"
	"strconv"
)

var heapNames = map[HeapType]struct{ heap, nullable string }{
	HeapExn: {"exn", "exnref"}, HeapNoExn: {"noexn", "nullexnref"},
	HeapFunc: {"func", "funcref"}, HeapNoFunc: {"nofunc", "nullfuncref"},
	HeapExtern: {"extern", "externref"}, HeapNoExtern: {"noextern", "nullexternref"},
	HeapAny: {"any", "anyref"}, HeapNone: {"none", "nullref"},
	HeapEq: {"eq", "eqref"}, HeapI31: {"i31", "i31ref"},
	HeapStruct: {"struct", "structref"}, HeapArray: {"array", "arrayref"},
}

var plainTypeNames = map[ValType]string{I32: "i32", I64: "i64", F32: "f32", F64: "f64", V128: "v128", I8: "i8", I16: "i16"}

func (h HeapType) isAbstract() bool { return h >= HeapExn && h <= HeapNoExn }

// String returns h as the text format spells it.
func (h HeapType) String() string {
	if t, ok := h.Defined(); ok {
		return strconv.Itoa(int(t))
	}
	if !h.isAbstract() {
		return "unknown"
	}
	return heapNames[h].heap
}

// String returns t as the text format spells it.
func (t ValType) String() string {
	switch {
	case t.Nullable() && t.Heap().isAbstract():
		return heapNames[t.Heap()].nullable
	case t.Nullable():
		return fmt.Sprintf("(ref null %v)", t.Heap())
	case t.IsRef():
		return fmt.Sprintf("(ref %v)", t.Heap())
	}
	if name, ok := plainTypeNames[t]; ok {
		return name
	}
	return "unknown"
}
