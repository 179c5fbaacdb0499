package seeded

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"wopt/wasm"
)

// Format spells v as a value of type t, so that Parse gives the same bits.
func (v Value) Format(t wasm.ValType) string {
	switch t {
	case wasm.I32:
		return fmt.Sprint(int32(v.Low))
	case wasm.I64:
		return fmt.Sprint(int64(v.Low))
	case wasm.F32:
		return formatFloat(float64(math.Float32frombits(uint32(v.Low))), v.Fit(t).Low, 32)
	case wasm.F64:
		return formatFloat(math.Float64frombits(v.Low), v.Low, 64)
	case wasm.V128:
		return fmt.Sprintf("0x%016x%016x", v.High, v.Low)
	}
	if v.Low == 0 {
		return "null"
	}
	return fmt.Sprint(v.Low)
}

func formatFloat(f float64, bits uint64, width int) string {
	if math.IsNaN(f) {
		return fmt.Sprintf("nan:%#x", bits)
	}
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'g', -1, width), "+"))
}

// Parse reads a value of type t.
func Parse(text string, t wasm.ValType) (Value, error) {
	var v Value
	ok := false
	switch {
	case t == wasm.F32:
		v, ok = parseFloat(text, 32)
	case t == wasm.F64:
		v, ok = parseFloat(text, 64)
	case t == wasm.I32:
		v, ok = parseInt(text, 32)
	case t == wasm.V128:
		v, ok = parseInt(text, 128)
	case t.IsRef() && text == "null":
		ok = true
	default:
		v, ok = parseInt(text, 64)
	}
	if !ok {
		return v, fmt.Errorf("%q is not a value of type %s", text, t)
	}
	return v.Fit(t), nil
}

// parseInt accepts both the signed and the unsigned range.
func parseInt(text string, width uint) (Value, bool) {
	base := 10 // a leading zero does not mean octal
	if strings.HasPrefix(strings.TrimLeft(strings.ToLower(text), "+-"), "0x") {
		base = 0
	}
	n, ok := new(big.Int).SetString(text, base)
	limit := new(big.Int).Lsh(big.NewInt(1), width)
	if !ok || n.Cmp(limit) >= 0 || new(big.Int).Lsh(n, 1).CmpAbs(limit) > 0 && n.Sign() < 0 {
		return Value{}, false
	}
	n.Mod(n, limit)
	high := new(big.Int).Rsh(n, 64).Uint64()
	return Value{n.And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64(), high}, true
}

func parseFloat(text string, width int) (Value, bool) {
	if bits, ok := strings.CutPrefix(text, "nan:"); ok {
		return parseInt(bits, uint(width))
	}
	f, err := strconv.ParseFloat(text, width)
	switch {
	case math.IsNaN(f) && width == 32:
		return Value{Low: 0x7fc00000}, true
	case math.IsNaN(f):
		return Value{Low: 0x7ff8 << 48}, true
	case width == 32:
		return Value{Low: uint64(math.Float32bits(float32(f)))}, err == nil
	}
	return Value{Low: math.Float64bits(f)}, err == nil
}
