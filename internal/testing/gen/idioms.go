package gen

import "wopt/wasm"

// The idioms are expressions that an optimizer rewrites, and similar ones that it must
// not. The type form describes the notation. A comparison is widened where it has to be.

const abs = "(select (sub 0 x) x (lt_s x 0))"

// intIdioms yield the integer type that they work on.
var intIdioms = readIdioms(`
	(BIN x 0|1|-1) (BIN 0|1|-1 x) (BIN x x) (BIN K J) (BIN (BIN x K) J) (BIN (BIN' x K) J) (BIN (BIN x K) (BIN y J))
	(BIN (BIN x y) y) (BIN (BIN' x y) x|y) (BIN x (BIN' x y)) (BIN (BIN' x z) (BIN' y z)) (BIN (BIN' x K) (BIN' x J))
	(BIN (BIN x K) y) (BIN K (BIN' J x))
	(sub (add x y) x|y) (add (sub x y) y) (sub x (sub x y)) (sub (sub x y) x) (sub (add x y) (add x z))
	(sub 0 (sub 0|y x)) (add|sub|mul x (sub 0 y)) (add (xor x -1) 1|K) (sub -1 x) (xor (add x -1) -1)
	(and|or|xor (xor x -1) (xor y -1)) (and|or|xor x (xor x -1)) (and x (or x y)) (or x (and x y))
	(sub|xor (or x y) (and x y)) (add|or (xor x y) (and x y)) (or|add|xor (and x K) (and x|y ~K))
	(mul x P|-P|P+1|P-1|K) (add|sub (mul x K) x) (add (shl x S) x) (mul (shl x S) K) (shl (mul|add x K) S)
	(div_u|rem_u|div_s|rem_s x P|-P|1|-1|MIN|3|7|10|-5|1000|K) (div_s|rem_s MIN -1) (div_s|rem_s (shr_u x S) P|10)
	(div_u|rem_u|div_s|rem_s (and x P-1) P|Q|K) (sub x (mul (div_u|div_s x K) K)) (div_u|rem_u x (shl 1 y))
	(div_u|div_s|rem_u|rem_s x|0 x) (div_u (div_u x 3|P) 5|Q)
	(shl|shr_u|shr_s|rotl|rotr x (and y W-1|255|W-2)) (shl|shr_u|shr_s|rotl|rotr x W|W+S|-S) (rotl|rotr x (sub W|0 y))
	(shl|shr_u|shr_s (shl|shr_u|shr_s' x S) S|T|W-S) (shr_s (shl x W-8|W-16|32) W-8|W-16|32) (shl|shr_u x (add y W))
	(and (shl|shr_u|shr_s x S) P-1|-P|255|K) (shl|shr_u|shr_s (and|or x P-1|-P|K) S) (shr_u (shr_s x S) W-1)
	(or|xor|add (shl x S) (shr_u x W-S)) (or|xor|add (shl x y) (shr_u x (sub W|0 y))) (or (shr_u x y) (shl x (sub W y)))
	(or (shl x (and y W-1)) (shr_u x (and (sub 0 y) W-1))) (or (shl x S) (and y P-1))
	(extend8_s|extend16_s (extend8_s|extend16_s' x)) (and (extend8_s|extend16_s x) 255|65535)
	(extend8_s|extend16_s (and|or|shr_s|shr_u x 127|255|65535|24|W-8)) (and|shr_u (clz|ctz|popcnt x) W-1|63|127|5|6)
	(and|or|xor|mul|sub (CMP x y) 1|-1|2) (sub 0|1 (CMP x y)) (add (CMP x y) -1)
	(sub (xor x (shr_s x W-1)) (shr_s x W-1)) (xor (add x (shr_s x W-1)) (shr_s x W-1))

	(select x x c) (select x y 0|1|K) (select 0|1|-1|K 0|1|-1|J c) (select K K+1|K-1|K+P c) (select x|P 0|1|-1 (CMP y z))
	(select (CMP x y) 0|1 (CMP' y z)) (select (CMP x y) 0|1 c) (select x 0 x) (select 0 x (eqz x))
	(select (select x y c) z|x|y c) (select x (select y z c) c) (select (select x y c) y|x d) (select x (select x y d) c)
	(select -1|1|0|K 0|-1|J (lt_s|ge_s x 0)) (select 0|-1 -1|K (gt_s x -1))
	(select x|y y|x|z (eq|ne x y)) (select x|K K|x|y (eq|ne x K)) (select x y (CMP x y)) (select y x (CMP x y))
	(select x K|K+1|K-1 (CMP x K)) (select K|K+1|K-1 x (CMP x K)) (select (sub 0 x) x (CMP x 0|1|-1))
	(select (select x y (CMP x y)) x|y (CMP' (select x y (CMP x y)) x|y))
	(select (select x K (CMP x K)) J (CMP' (select x K (CMP x K)) J))
	(select (BIN x y) z|x (eq|ne y 0|1|-1)) (select x (BIN x y) (eqz y)) (select (BIN x y) x c) (select (BIN x y) (BIN x z) c)
	(select (BIN x z) (BIN y z) c) (BIN (select K J c) S|x) (BIN (select x y c) (select z K c)) (select (clz x) (clz y) c)
	(select Q|K 0|K+Q|J (ne|eq (and x P) 0|P)) (select Q 0 (and x P)) (select (or|xor y Q) y (ne|eq (and x P) 0))
	(select (xor|or x P) x (ne|eq (and x P) 0|P)) (select (and x ~P) x (ne|eq (and x P) 0))
	(select (xor|or x MIN) x (lt_s|ge_s x 0)) (select (and x MIN-1) x (gt_s|le_s x -1))
	(select W|W|32|0 (clz|ctz|popcnt x) (eqz x)) (select (clz|ctz x) W (ne x 0))
	(select x (or (shl x y) (shr_u x (sub W y))) (eqz y)) (select x (or (shr_u x y) (shl x (sub W y))) (eqz y))
	(select (sub x y) 0 (gt_u|ge_u|gt_s x y)) (add (select (sub x y) 0 (gt_u x y)) y) (select (add x -K) 0 (gt_u x K))
	(select -1 (add x y) (lt_u (add x y) x)) (select (div_u|rem_s x y) 0 (ne y 0))
	(select -1 (add x y) (gt_u x (xor y -1))) (select (and x ~P) (or x P) (ne (and x P) 0)) (xor (shl 1 x) -1)
	(select (or|xor|add y P) y (ne (and x P) 0))
	(select (xor x -1) (xor y -1) (CMP (xor x -1) (xor y -1))) (add (select x y (CMP x y)) (select y x (CMP x y)))
	(select x (sub 0 x) (lt_s (sub 0 x) 0)) (select (sub 0 ` + abs + `) ` + abs + ` (lt_s ` + abs + ` 0)) (eqz ` + abs + `)
`)

// conditionIdioms yield an i32 from integers of either width.
var conditionIdioms = readIdioms(`
	(CMP x x) (CMP K J) (CMP x 0|1|-1|MIN|MIN-1|MIN+1|-2) (i32.eqz (CMP x y|K)) (i32.eqz (i32.eqz c)) (i32.eqz (eqz x))
	(i32.eq|i32.ne|i32.xor|i32.and|i32.gt_u (CMP x y) 0|1) (eqz (sub|xor|add x y|K)) (CMP (sub|xor x y) 0)
	(CMP (BIN x K) J|K|0) (CMP (BIN x z) (BIN y z)) (CMP (BIN x y) x) (CMP (sub K x) J) (CMP (xor x -1) (xor y -1))
	(eq|ne (and x P) P|0) (CMP (and x P-1|K) P|P-1|K) (CMP (shr_u|shr_s x W-1|S) 0|1|-1) (eqz (and x MIN|-P|1))
	(CMP (clz|ctz|popcnt x) 0|W|W-1) (eqz (clz|ctz|popcnt|extend8_s x)) (eqz (rem_s|rem_u x P)) (CMP (rem_u|div_u x 10) 10|9|K)
	(CMP (extend8_s|extend16_s x) 127|128|-128|-129|32767) (CMP (select K J c) K|J|0) (eqz (select x|K 0|J c))
	(i32.and|i32.or|i32.xor (CMP x K) (CMP' x J|K|K+1)) (i32.and|i32.or|i32.xor (CMP x y) (CMP' x y))
	(i32.and (ge_s|ge_u x K) (lt_s|lt_u|le_u x K+P)) (lt_u|gt_u (sub x K) P) (i32.and|i32.or (eqz x) (eqz y))
	(i32.and|i32.or (ne|eq|lt_s x 0) (ne|eq|lt_s y 0)) (i32.or|i32.and (ne|eq (and x P) 0) (ne|eq (and x Q) 0))
	(select (i32.eqz (i32.and x 1)) (i32.and x 1) (CMP y z)) (i32.or (i32.eqz (i32.and x 1)) (i32.eqz (i32.and y 1)))
	 (i32.and|i32.or c d) (select c 0|1 d) (select 1|0 c d) (select c 0|1 c) (select 0|1 1|0 c)
	(CMP (select x y (CMP' x y)) x) (i32.sub (gt_s|gt_u x y) (lt_s|lt_u x y))
`)

const extend = "i64.extend_i32_s|i64.extend_i32_u"

// conversionIdioms pass through other types on the way to their own.
var conversionIdioms = map[wasm.ValType][]*form{
	wasm.I32: readIdioms(`
		(i32.wrap_i64 (` + extend + ` x)) (i64.eqz (` + extend + ` x|c)) (i32.wrap_i64 (select K x c))
		(i32.wrap_i64 (i64.add|i64.sub|i64.mul|i64.and|i64.or|i64.xor|i64.shl|i64.shr_u|i64.shr_s (` + extend + ` x) K|S|y|32))
		(i32.wrap_i64 (i64.add|i64.mul|i64.xor|i64.div_u|i64.rem_s (` + extend + ` x) (` + extend + `' (or y 1))))
		(i32.wrap_i64 (i64.and|i64.or|i64.add x 0xffffffff|0x100000000|K)) (i32.wrap_i64 (i64.extend8_s|i64.extend32_s x))
		(i64.eq|i64.ne|i64.lt_s|i64.lt_u|i64.ge_s|i64.gt_u (` + extend + ` x) (` + extend + `' y))
		(i64.eq|i64.ne|i64.lt_s|i64.lt_u|i64.le_s|i64.gt_u (` + extend + ` x) K|0|0xffffffff|0x80000000|-1)
		(select 64|32 (i32.wrap_i64 (i64.clz|i64.ctz x)) (i64.eqz x)) (select Q 0 (i64.ne (i64.and x P|0x100000000) 0))
		(i32.reinterpret_f32 (f32.reinterpret_i32 x)) (i32.reinterpret_f32 (f32.neg|f32.abs (f32.reinterpret_i32 x)))
		(i32.reinterpret_f32 (select (f32.reinterpret_i32 x) (f32.reinterpret_i32 y) c))
		(i32.trunc_sat_f64_s|i32.trunc_f64_s|i32.trunc_sat_f64_u (f64.convert_i32_s|f64.convert_i32_u x))
		(i32.reinterpret_f32 (f32.demote_f64 (f64.convert_i32_s|f64.convert_i32_u|f64.convert_i64_s|f64.promote_f32 x)))
		(i32.trunc_sat_f32_s (f32.convert_i32_s x)) (i32.trunc_sat_f64_s|i32.trunc_sat_f32_u|i32.trunc_f64_u K)
		(i32.eqz (f64.lt|f64.ge|f64.eq|f64.ne x y|x)) (f32.eq|f32.ne|f32.le|f32.lt x x) (f64.lt|f64.ge (f64.abs x) 0)
		(f64.lt|f64.eq|f64.ge (f64.convert_i32_s x) (f64.convert_i32_s|f64.convert_i32_u y))
		(f64.lt|f64.eq|f64.ne (f64.promote_f32 x) (f64.promote_f32 y)) (f32.lt|f32.eq (f32.neg x) (f32.neg y))
	`),
	wasm.I64: readIdioms(`
		(` + extend + ` (i32.wrap_i64 x)) (` + extend + ` (i32.wrap_i64 (and|shr_u|shr_s x K|32|33|0x7fffffff)))
		(` + extend + ` (i32.and|i32.shr_u|i32.add x K)) (` + extend + ` (i32.extend8_s|i32.extend16_s|i32.clz x))
		(BIN (` + extend + ` x) (` + extend + `' y)) (and|shr_u|shr_s (` + extend + ` x) 0xffffffff|32|31|K)
		(and x 0xffffffff) (extend32_s (` + extend + ` x)) (extend32_s (and|shr_s x 0xffffffff|32)) (shr_u|shr_s (shl x 32) 32)
		(select (` + extend + ` x) (` + extend + `' y) c) (select 32|64 (i64.extend_i32_u (i32.clz|i32.ctz x)) (i32.eqz x))
		(select Q 0 (i32.and x P)) (shl|shr_u x (` + extend + ` (i32.and y 63|31)))
		(i64.reinterpret_f64 (f64.reinterpret_i64 x)) (i64.reinterpret_f64 (f64.neg|f64.abs (f64.reinterpret_i64 x)))
		(i64.trunc_sat_f64_s (f64.convert_i64_s|f64.convert_i32_s x)) (i64.trunc_sat_f64_s|i64.trunc_sat_f32_u|i64.trunc_f64_s K)
	`),
}

const convert = "convert_i32_s|convert_i32_u|convert_i64_s"

// floatIdioms yield the float type that they work on. Most hold only for some values.
var floatIdioms = readIdioms(`
	(add|sub|mul|div|min|max|copysign x 0|-0|1|-1|2|0.5|4|3|Inf|NaN) (add|sub|mul|div 0|-0|1 x) (add|sub|mul|div|min|max|copysign x x)
	(add|sub|mul|div|min|max|copysign K J) (sqrt|ceil|floor|trunc|nearest|neg|abs K) (add|mul (add|mul x K) J)
	(neg|abs (neg|abs' x)) (abs (mul x x)) (abs|neg (copysign x y)) (copysign (neg|abs x) y) (copysign x (neg|abs y))
	(add|sub|mul|div x (neg y)) (mul|div (neg x) (neg y)) (neg (sub x y)) (ceil|floor|trunc|nearest (ceil|floor|trunc|nearest' x))
	(ceil|floor|trunc|nearest|abs (` + convert + ` x)) (add|mul|sub (` + convert + ` x) 0|1|-0)
	(convert_i64_s|convert_i64_u (` + extend + ` x)) (` + convert + ` K)
	(select x y (CMP x y)) (select y x (CMP x y)) (select x K (CMP x K)) (select x 0|-0 (eq|ne x 0))
	(select (sub 0 x) x (CMP x 0)) (select (neg x) x (CMP x 0)) (select (add|mul x y) z (eq y 0|1))
	(select (sub 0 (` + convert + ` x)) (` + convert + ` x) (CMP (` + convert + ` x) 0))
	(select (neg (` + convert + ` x)) (` + convert + ` x) (CMP (` + convert + ` x) 0))
	(select (` + convert + ` x) (` + convert + ` y) (CMP (` + convert + ` x) (` + convert + ` y)))
	(select (` + convert + ` x) 1|0|-0 (CMP (` + convert + ` x) 1|0|-0)) (select (neg|abs x) (neg|abs y) c) (select x y (i32.eqz (CMP x y)))
`)

const laneCompare = "eq|ne|lt_s|lt_u|gt_s|gt_u|le_s|le_u|ge_s|ge_u"

// vectorIdioms lists idioms with the lane shapes that have their ops.
var vectorIdioms = []struct {
	shapes []string
	idioms []*form
}{
	{[]string{"i8x16", "i16x8", "i32x4", "i64x2"}, readIdioms(`
		(and|or|xor|andnot|add|sub x x|0|-1|K) (and|or|xor|andnot|add|sub K|0|-1 x|J) (not (not x)) (neg|abs (neg|abs' x))
		(and|or|xor x (not x|y)) (bitselect x y|x 0|-1|z) (bitselect x y (not z)) (bitselect x|-1|0 0|-1|y z)
		(or (and x z) (andnot y z)) (shl|shr_s|shr_u x 0|W|S|W+S) (shl|shr_s|shr_u x (i32.and y W-1))
		(not (eq|ne|lt_s|ge_s x y)) (eq|ne|lt_s|ge_s x x) (bitselect (neg x) x (lt_s|gt_s|le_s|ge_s x 0))
		(bitselect x y (eq|ne x y)) (splat K) (splat (i32x4.extract_lane|i64x2.extract_lane (splat|i32x4.splat x)))
		(replace_lane (replace_lane x y) z) (add|and (splat x) (splat y))
		(add (sub x y) y) (sub (add x y) y) (bitselect (bitselect x y m) z m) (bitselect x (bitselect y z m) m)
		(bitselect (add|sub|or|xor|and x y) z (eq y 0)) (bitselect x (add|sub|or|xor|and x y) (eq y 0))
	`)},
	{[]string{"i8x16", "i16x8", "i32x4"}, readIdioms(`
		(bitselect x y (` + laneCompare + ` x y)) (bitselect y x (` + laneCompare + ` x y)) (bitselect x K|K+1 (` + laneCompare + ` x K))
		(bitselect x y (i16x8.lt_s|i32x4.gt_u x y)) (min_s|min_u|max_s|max_u (min_s|min_u|max_s|max_u' x y) x|y)
	`)},
	{[]string{"i8x16", "i16x8"}, readIdioms(`
		(bitselect (sub x y) 0 (gt_u|ge_u|gt_s x y)) (and (sub x y) (gt_u|ge_u x y)) (sub (max_u x y) y) (sub x (min_u x y))
		(bitselect 0 (sub x y) (lt_u|le_u x y)) (bitselect -1 (add x y) (lt_u|le_u (add x y) x)) (or (add x y) (gt_u x (add x y)))
	`)},
	{[]string{"f32x4", "f64x2"}, readIdioms(`
		(bitselect x y (CMP x y)) (bitselect y x (CMP x y)) (add|sub|mul|div|min|pmax x 0|-0|1|x) (neg|abs (neg|abs' x))
		(not (CMP x y)) (bitselect (neg x) x (CMP x 0)) (add|mul|min|pmin K J)
	`)},
}
