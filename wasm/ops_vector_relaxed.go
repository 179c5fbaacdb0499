package wasm

// The relaxed vector ops.
const (
	I8x16RelaxedSwizzle = endOfFloatVectorOps + iota
	I32x4RelaxedTruncF32x4S
	I32x4RelaxedTruncF32x4U
	I32x4RelaxedTruncF64x2SZero
	I32x4RelaxedTruncF64x2UZero
	F32x4RelaxedMadd
	F32x4RelaxedNmadd
	F64x2RelaxedMadd
	F64x2RelaxedNmadd
	I8x16RelaxedLaneselect
	I16x8RelaxedLaneselect
	I32x4RelaxedLaneselect
	I64x2RelaxedLaneselect
	F32x4RelaxedMin
	F32x4RelaxedMax
	F64x2RelaxedMin
	F64x2RelaxedMax
	I16x8RelaxedQ15mulrS
	I16x8RelaxedDotI8x16I7x16S
	I32x4RelaxedDotI8x16I7x16AddS
	endOfRelaxedVectorOps
)

var relaxedVectorOps = []opRow{
	def(I8x16RelaxedSwizzle, 0xfd_100, "i8x16.relaxed_swizzle").typed("vv>v"),
	def(I32x4RelaxedTruncF32x4S, 0xfd_101, "i32x4.relaxed_trunc_f32x4_s").typed("v>v"),
	def(I32x4RelaxedTruncF32x4U, 0xfd_102, "i32x4.relaxed_trunc_f32x4_u").typed("v>v"),
	def(I32x4RelaxedTruncF64x2SZero, 0xfd_103, "i32x4.relaxed_trunc_f64x2_s_zero").typed("v>v"),
	def(I32x4RelaxedTruncF64x2UZero, 0xfd_104, "i32x4.relaxed_trunc_f64x2_u_zero").typed("v>v"),
	def(F32x4RelaxedMadd, 0xfd_105, "f32x4.relaxed_madd").typed("vvv>v"),
	def(F32x4RelaxedNmadd, 0xfd_106, "f32x4.relaxed_nmadd").typed("vvv>v"),
	def(F64x2RelaxedMadd, 0xfd_107, "f64x2.relaxed_madd").typed("vvv>v"),
	def(F64x2RelaxedNmadd, 0xfd_108, "f64x2.relaxed_nmadd").typed("vvv>v"),
	def(I8x16RelaxedLaneselect, 0xfd_109, "i8x16.relaxed_laneselect").typed("vvv>v"),
	def(I16x8RelaxedLaneselect, 0xfd_10a, "i16x8.relaxed_laneselect").typed("vvv>v"),
	def(I32x4RelaxedLaneselect, 0xfd_10b, "i32x4.relaxed_laneselect").typed("vvv>v"),
	def(I64x2RelaxedLaneselect, 0xfd_10c, "i64x2.relaxed_laneselect").typed("vvv>v"),
	def(F32x4RelaxedMin, 0xfd_10d, "f32x4.relaxed_min").typed("vv>v"),
	def(F32x4RelaxedMax, 0xfd_10e, "f32x4.relaxed_max").typed("vv>v"),
	def(F64x2RelaxedMin, 0xfd_10f, "f64x2.relaxed_min").typed("vv>v"),
	def(F64x2RelaxedMax, 0xfd_110, "f64x2.relaxed_max").typed("vv>v"),
	def(I16x8RelaxedQ15mulrS, 0xfd_111, "i16x8.relaxed_q15mulr_s").typed("vv>v"),
	def(I16x8RelaxedDotI8x16I7x16S, 0xfd_112, "i16x8.relaxed_dot_i8x16_i7x16_s").typed("vv>v"),
	def(I32x4RelaxedDotI8x16I7x16AddS, 0xfd_113, "i32x4.relaxed_dot_i8x16_i7x16_add_s").typed("vvv>v"),
}
