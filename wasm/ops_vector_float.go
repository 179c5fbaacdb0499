package wasm

// The ops on vectors of floats.
const (
	F32x4Eq = endOfIntVectorOps + iota
	F32x4Ne
	F32x4Lt
	F32x4Gt
	F32x4Le
	F32x4Ge
	F32x4DemoteF64x2Zero
	F32x4Ceil
	F32x4Floor
	F32x4Trunc
	F32x4Nearest
	F32x4Abs
	F32x4Neg
	F32x4Sqrt
	F32x4Add
	F32x4Sub
	F32x4Mul
	F32x4Div
	F32x4Min
	F32x4Max
	F32x4Pmin
	F32x4Pmax
	F32x4ConvertI32x4S
	F32x4ConvertI32x4U
	F64x2Eq
	F64x2Ne
	F64x2Lt
	F64x2Gt
	F64x2Le
	F64x2Ge
	F64x2PromoteLowF32x4
	F64x2Ceil
	F64x2Floor
	F64x2Trunc
	F64x2Nearest
	F64x2Abs
	F64x2Neg
	F64x2Sqrt
	F64x2Add
	F64x2Sub
	F64x2Mul
	F64x2Div
	F64x2Min
	F64x2Max
	F64x2Pmin
	F64x2Pmax
	F64x2ConvertLowI32x4S
	F64x2ConvertLowI32x4U
	endOfFloatVectorOps
)

var floatVectorOps = []opRow{
	def(F32x4Eq, 0xfd_041, "f32x4.eq").typed("vv>v"),
	def(F32x4Ne, 0xfd_042, "f32x4.ne").typed("vv>v"),
	def(F32x4Lt, 0xfd_043, "f32x4.lt").typed("vv>v"),
	def(F32x4Gt, 0xfd_044, "f32x4.gt").typed("vv>v"),
	def(F32x4Le, 0xfd_045, "f32x4.le").typed("vv>v"),
	def(F32x4Ge, 0xfd_046, "f32x4.ge").typed("vv>v"),
	def(F32x4DemoteF64x2Zero, 0xfd_05e, "f32x4.demote_f64x2_zero").typed("v>v"),
	def(F32x4Ceil, 0xfd_067, "f32x4.ceil").typed("v>v"),
	def(F32x4Floor, 0xfd_068, "f32x4.floor").typed("v>v"),
	def(F32x4Trunc, 0xfd_069, "f32x4.trunc").typed("v>v"),
	def(F32x4Nearest, 0xfd_06a, "f32x4.nearest").typed("v>v"),
	def(F32x4Abs, 0xfd_0e0, "f32x4.abs").typed("v>v"),
	def(F32x4Neg, 0xfd_0e1, "f32x4.neg").typed("v>v"),
	def(F32x4Sqrt, 0xfd_0e3, "f32x4.sqrt").typed("v>v"),
	def(F32x4Add, 0xfd_0e4, "f32x4.add").typed("vv>v"),
	def(F32x4Sub, 0xfd_0e5, "f32x4.sub").typed("vv>v"),
	def(F32x4Mul, 0xfd_0e6, "f32x4.mul").typed("vv>v"),
	def(F32x4Div, 0xfd_0e7, "f32x4.div").typed("vv>v"),
	def(F32x4Min, 0xfd_0e8, "f32x4.min").typed("vv>v"),
	def(F32x4Max, 0xfd_0e9, "f32x4.max").typed("vv>v"),
	def(F32x4Pmin, 0xfd_0ea, "f32x4.pmin").typed("vv>v"),
	def(F32x4Pmax, 0xfd_0eb, "f32x4.pmax").typed("vv>v"),
	def(F32x4ConvertI32x4S, 0xfd_0fa, "f32x4.convert_i32x4_s").typed("v>v"),
	def(F32x4ConvertI32x4U, 0xfd_0fb, "f32x4.convert_i32x4_u").typed("v>v"),
	def(F64x2Eq, 0xfd_047, "f64x2.eq").typed("vv>v"),
	def(F64x2Ne, 0xfd_048, "f64x2.ne").typed("vv>v"),
	def(F64x2Lt, 0xfd_049, "f64x2.lt").typed("vv>v"),
	def(F64x2Gt, 0xfd_04a, "f64x2.gt").typed("vv>v"),
	def(F64x2Le, 0xfd_04b, "f64x2.le").typed("vv>v"),
	def(F64x2Ge, 0xfd_04c, "f64x2.ge").typed("vv>v"),
	def(F64x2PromoteLowF32x4, 0xfd_05f, "f64x2.promote_low_f32x4").typed("v>v"),
	def(F64x2Ceil, 0xfd_074, "f64x2.ceil").typed("v>v"),
	def(F64x2Floor, 0xfd_075, "f64x2.floor").typed("v>v"),
	def(F64x2Trunc, 0xfd_07a, "f64x2.trunc").typed("v>v"),
	def(F64x2Nearest, 0xfd_094, "f64x2.nearest").typed("v>v"),
	def(F64x2Abs, 0xfd_0ec, "f64x2.abs").typed("v>v"),
	def(F64x2Neg, 0xfd_0ed, "f64x2.neg").typed("v>v"),
	def(F64x2Sqrt, 0xfd_0ef, "f64x2.sqrt").typed("v>v"),
	def(F64x2Add, 0xfd_0f0, "f64x2.add").typed("vv>v"),
	def(F64x2Sub, 0xfd_0f1, "f64x2.sub").typed("vv>v"),
	def(F64x2Mul, 0xfd_0f2, "f64x2.mul").typed("vv>v"),
	def(F64x2Div, 0xfd_0f3, "f64x2.div").typed("vv>v"),
	def(F64x2Min, 0xfd_0f4, "f64x2.min").typed("vv>v"),
	def(F64x2Max, 0xfd_0f5, "f64x2.max").typed("vv>v"),
	def(F64x2Pmin, 0xfd_0f6, "f64x2.pmin").typed("vv>v"),
	def(F64x2Pmax, 0xfd_0f7, "f64x2.pmax").typed("vv>v"),
	def(F64x2ConvertLowI32x4S, 0xfd_0fe, "f64x2.convert_low_i32x4_s").typed("v>v"),
	def(F64x2ConvertLowI32x4U, 0xfd_0ff, "f64x2.convert_low_i32x4_u").typed("v>v"),
}
