package rules

import (
	"fmt"
	"strings"
)

var (
	comparisons = map[string]string{
		"eq": "=", "ne": "distinct", "lt_s": "bvslt", "le_s": "bvsle", "gt_s": "bvsgt", "ge_s": "bvsge",
		"lt_u": "bvult", "le_u": "bvule", "gt_u": "bvugt", "ge_u": "bvuge",
	}
	plainOps = map[string]string{
		"add": "bvadd", "sub": "bvsub", "mul": "bvmul", "and": "bvand", "or": "bvor", "xor": "bvxor", "not": "bvnot", "neg": "bvneg",
	}
	divisions        = map[string]string{"div_s": "bvsdiv", "div_u": "bvudiv", "rem_s": "bvsrem", "rem_u": "bvurem"}
	shifts           = map[string]string{"shl": "bvshl", "shr_s": "bvashr", "shr_u": "bvlshr"}
	choosers         = map[string]string{"min_s": "bvslt", "min_u": "bvult", "max_s": "bvsgt", "max_u": "bvugt"}
	floatComparisons = map[string]string{"eq": "fp.eq", "ne": "fp.eq", "lt": "fp.lt", "le": "fp.leq", "gt": "fp.gt", "ge": "fp.geq"}
	roundings        = map[string]string{"ceil": "RTP", "floor": "RTN", "trunc": "RTZ", "nearest": "RNE"}
)

// integer spells an op whose name has an integer shape, from in bits to out bits.
func (p *prover) integer(name string, in, out int, args []string) string {
	a, b := args[0], args[min(1, len(args)-1)]
	count := func(x string) string { return call("bvand", x, bv(uint64(in-1), in)) }
	switch {
	case comparisons[name] != "":
		return truth(call(comparisons[name], a, b), out)
	case plainOps[name] != "":
		return call(plainOps[name], args...)
	case shifts[name] != "":
		return call(shifts[name], a, count(b))
	case choosers[name] != "":
		return call("ite", call(choosers[name], a, b), a, b)
	case divisions[name] != "":
		p.traps["zero"] = append(p.traps["zero"], call("=", b, bv(0, in)))
		if name == "div_s" {
			p.traps["overflow"] = append(p.traps["overflow"], call("and", call("=", a, bv(1<<(in-1), in)), call("=", b, bv(1<<64-1, in))))
		}
		return call(divisions[name], a, b)
	case strings.HasPrefix(name, "trunc_"):
		return p.truncation(name, in, out, a)
	}
	switch name {
	case "eqz":
		return truth(call("=", a, bv(0, in)), out)
	case "rotl":
		return call("bvor", call("bvshl", a, count(b)), call("bvlshr", a, count(call("bvneg", b))))
	case "rotr":
		return call("bvor", call("bvlshr", a, count(b)), call("bvshl", a, count(call("bvneg", b))))
	case "clz", "ctz", "popcnt":
		return bitCount(name, in, a)
	case "extend8_s", "extend16_s", "extend32_s":
		low := map[string]int{"extend8_s": 8, "extend16_s": 16, "extend32_s": 32}[name]
		return extend("sign", extract(a, 0, low), in-low)
	case "wrap_i64":
		return extract(a, 0, out)
	case "extend_i32_s":
		return extend("sign", a, out-in)
	case "extend_i32_u":
		return extend("zero", a, out-in)
	case "reinterpret_f32", "reinterpret_f64", "splat":
		return a
	case "abs":
		return call("ite", call("bvslt", a, bv(0, in)), call("bvneg", a), a)
	case "andnot":
		return call("bvand", a, call("bvnot", b))
	case "bitselect":
		return call("bvor", call("bvand", a, args[2]), call("bvand", b, call("bvnot", args[2])))
	case "sub_sat_u":
		return call("ite", call("bvult", a, b), bv(0, in), call("bvsub", a, b))
	case "add_sat_u":
		return call("ite", call("bvugt", a, call("bvnot", b)), bv(1<<64-1, in), call("bvadd", a, b))
	}
	panic("the prover does not know " + name)
}

func bitCount(name string, width int, a string) string {
	if name == "popcnt" {
		var bits []string
		for i := range width {
			bits = append(bits, extend("zero", extract(a, i, 1), min(width, 8)-1))
		}
		return extend("zero", call("bvadd", bits...), width-min(width, 8))
	}
	result := bv(uint64(width), width)
	for n := width - 1; n >= 0; n-- {
		at := n
		if name == "clz" {
			at = width - 1 - n
		}
		result = call("ite", call("=", extract(a, at, 1), "#b1"), bv(uint64(n), width), result)
	}
	return result
}

// truncation counts a NaN as one kind of trap and a number out of range as the other.
func (p *prover) truncation(name string, in, out int, a string) string {
	x := call("fp.roundToIntegral RTZ", float(a, in))
	convert, least, most := "fp.to_ubv", uint64(0), uint64(1<<out-1)
	low, high := "0.0", fmt.Sprintf("%.1f", float64(most)+1)
	if strings.HasSuffix(name, "_s") {
		convert, least, most = "fp.to_sbv", most/2+1, most/2
		high = fmt.Sprintf("%.1f", float64(least))
		low = call("-", high)
	}
	nan, under, over := call("fp.isNaN", x), call("fp.lt", x, call(toFloat(in), "RNE", low)), call("fp.geq", x, call(toFloat(in), "RNE", high))
	if !strings.Contains(name, "sat") {
		p.traps["zero"], p.traps["overflow"] = append(p.traps["zero"], nan), append(p.traps["overflow"], under, over)
	}
	exact := call(fmt.Sprintf("(_ %s %d)", convert, out), "RTZ", x)
	return call("ite", nan, bv(0, out), call("ite", under, bv(least, out), call("ite", over, bv(most, out), exact)))
}

var exponentBits = map[int]int{8: 3, 16: 5, 32: 8, 64: 11}

func floatFormat(width int) string { return fmt.Sprint(exponentBits[width], width-exponentBits[width]) }

func toFloat(width int) string { return "(_ to_fp " + floatFormat(width) + ")" }

func float(bits string, width int) string { return call(toFloat(width), bits) }

// floatBits gives every NaN the canonical bits, as the folder and the checker do.
func floatBits(x string, width int) string {
	ones := exponentBits[width] + 1
	nan := bv((1<<ones-1)<<(width-1-ones), width)
	return fmt.Sprintf("(let ((f %s)) (ite (fp.isNaN f) %s (fp.to_ieee_bv f)))", x, nan)
}

// floating spells an op whose name has a float shape.
func (p *prover) floating(name string, in, out int, args []string) string {
	a, b := args[0], args[len(args)-1]
	x, y, sign := float(a, in), float(b, in), bv(1<<(in-1), in)
	switch {
	case name == "ne":
		return truth(call("not", call("fp.eq", x, y)), out)
	case floatComparisons[name] != "":
		return truth(call(floatComparisons[name], x, y), out)
	case roundings[name] != "":
		return floatBits(call("fp.roundToIntegral", roundings[name], x), out)
	case strings.HasPrefix(name, "convert") && strings.HasSuffix(name, "_s"):
		return floatBits(call(toFloat(out), "RNE", a), out)
	case strings.HasPrefix(name, "convert"):
		return floatBits(call("(_ to_fp_unsigned "+floatFormat(out)+")", "RNE", a), out)
	}
	switch name {
	case "add", "sub", "mul", "div":
		return floatBits(call("fp."+name, "RNE", x, y), out)
	case "promote_f32", "demote_f64":
		return floatBits(call(toFloat(out), "RNE", x), out)
	case "reinterpret_i32", "reinterpret_i64":
		return a
	case "abs":
		return call("bvand", a, call("bvnot", sign))
	case "neg":
		return call("bvxor", a, sign)
	case "copysign":
		return call("bvor", call("bvand", a, call("bvnot", sign)), call("bvand", b, sign))
	case "pmin":
		return call("ite", call("fp.lt", y, x), b, a)
	case "pmax":
		return call("ite", call("fp.lt", x, y), b, a)
	case "min", "max":
		first, tie := "fp.lt", "bvor"
		if name == "max" {
			first, tie = "fp.gt", "bvand"
		}
		ordered := call("ite", call(first, x, y), a, call("ite", call(first, y, x), b, call(tie, a, b)))
		return call("ite", call("or", call("fp.isNaN", x), call("fp.isNaN", y)), floatBits("(_ NaN "+floatFormat(out)+")", out), ordered)
	}
	panic("the prover does not know " + name)
}
