package wasm

// The scalar number ops.
const (
	I32Const = endOfMemoryOps + iota
	I64Const
	F32Const
	F64Const
	I32Eqz
	I32Eq
	I32Ne
	I32LtS
	I32LtU
	I32GtS
	I32GtU
	I32LeS
	I32LeU
	I32GeS
	I32GeU
	I64Eqz
	I64Eq
	I64Ne
	I64LtS
	I64LtU
	I64GtS
	I64GtU
	I64LeS
	I64LeU
	I64GeS
	I64GeU
	F32Eq
	F32Ne
	F32Lt
	F32Gt
	F32Le
	F32Ge
	F64Eq
	F64Ne
	F64Lt
	F64Gt
	F64Le
	F64Ge
	I32Clz
	I32Ctz
	I32Popcnt
	I32Add
	I32Sub
	I32Mul
	I32DivS
	I32DivU
	I32RemS
	I32RemU
	I32And
	I32Or
	I32Xor
	I32Shl
	I32ShrS
	I32ShrU
	I32Rotl
	I32Rotr
	I64Clz
	I64Ctz
	I64Popcnt
	I64Add
	I64Sub
	I64Mul
	I64DivS
	I64DivU
	I64RemS
	I64RemU
	I64And
	I64Or
	I64Xor
	I64Shl
	I64ShrS
	I64ShrU
	I64Rotl
	I64Rotr
	F32Abs
	F32Neg
	F32Ceil
	F32Floor
	F32Trunc
	F32Nearest
	F32Sqrt
	F32Add
	F32Sub
	F32Mul
	F32Div
	F32Min
	F32Max
	F32Copysign
	F64Abs
	F64Neg
	F64Ceil
	F64Floor
	F64Trunc
	F64Nearest
	F64Sqrt
	F64Add
	F64Sub
	F64Mul
	F64Div
	F64Min
	F64Max
	F64Copysign
	I32WrapI64
	I32TruncF32S
	I32TruncF32U
	I32TruncF64S
	I32TruncF64U
	I64ExtendI32S
	I64ExtendI32U
	I64TruncF32S
	I64TruncF32U
	I64TruncF64S
	I64TruncF64U
	F32ConvertI32S
	F32ConvertI32U
	F32ConvertI64S
	F32ConvertI64U
	F32DemoteF64
	F64ConvertI32S
	F64ConvertI32U
	F64ConvertI64S
	F64ConvertI64U
	F64PromoteF32
	I32ReinterpretF32
	I64ReinterpretF64
	F32ReinterpretI32
	F64ReinterpretI64
	I32Extend8S
	I32Extend16S
	I64Extend8S
	I64Extend16S
	I64Extend32S
	I32TruncSatF32S
	I32TruncSatF32U
	I32TruncSatF64S
	I32TruncSatF64U
	I64TruncSatF32S
	I64TruncSatF32U
	I64TruncSatF64S
	I64TruncSatF64U
	I64Add128
	I64Sub128
	I64MulWideS
	I64MulWideU
	endOfNumericOps
)

var numericOps = []opRow{
	def(I32Const, 0x41, "i32.const").typed(">i").with(ImmI32),
	def(I64Const, 0x42, "i64.const").typed(">l").with(ImmI64),
	def(F32Const, 0x43, "f32.const").typed(">f").with(ImmF32),
	def(F64Const, 0x44, "f64.const").typed(">d").with(ImmF64),
	def(I32Eqz, 0x45, "i32.eqz").typed("i>i"),
	def(I32Eq, 0x46, "i32.eq").typed("ii>i").commutes(),
	def(I32Ne, 0x47, "i32.ne").typed("ii>i").commutes(),
	def(I32LtS, 0x48, "i32.lt_s").typed("ii>i"),
	def(I32LtU, 0x49, "i32.lt_u").typed("ii>i"),
	def(I32GtS, 0x4a, "i32.gt_s").typed("ii>i"),
	def(I32GtU, 0x4b, "i32.gt_u").typed("ii>i"),
	def(I32LeS, 0x4c, "i32.le_s").typed("ii>i"),
	def(I32LeU, 0x4d, "i32.le_u").typed("ii>i"),
	def(I32GeS, 0x4e, "i32.ge_s").typed("ii>i"),
	def(I32GeU, 0x4f, "i32.ge_u").typed("ii>i"),
	def(I64Eqz, 0x50, "i64.eqz").typed("l>i"),
	def(I64Eq, 0x51, "i64.eq").typed("ll>i").commutes(),
	def(I64Ne, 0x52, "i64.ne").typed("ll>i").commutes(),
	def(I64LtS, 0x53, "i64.lt_s").typed("ll>i"),
	def(I64LtU, 0x54, "i64.lt_u").typed("ll>i"),
	def(I64GtS, 0x55, "i64.gt_s").typed("ll>i"),
	def(I64GtU, 0x56, "i64.gt_u").typed("ll>i"),
	def(I64LeS, 0x57, "i64.le_s").typed("ll>i"),
	def(I64LeU, 0x58, "i64.le_u").typed("ll>i"),
	def(I64GeS, 0x59, "i64.ge_s").typed("ll>i"),
	def(I64GeU, 0x5a, "i64.ge_u").typed("ll>i"),
	def(F32Eq, 0x5b, "f32.eq").typed("ff>i"),
	def(F32Ne, 0x5c, "f32.ne").typed("ff>i"),
	def(F32Lt, 0x5d, "f32.lt").typed("ff>i"),
	def(F32Gt, 0x5e, "f32.gt").typed("ff>i"),
	def(F32Le, 0x5f, "f32.le").typed("ff>i"),
	def(F32Ge, 0x60, "f32.ge").typed("ff>i"),
	def(F64Eq, 0x61, "f64.eq").typed("dd>i"),
	def(F64Ne, 0x62, "f64.ne").typed("dd>i"),
	def(F64Lt, 0x63, "f64.lt").typed("dd>i"),
	def(F64Gt, 0x64, "f64.gt").typed("dd>i"),
	def(F64Le, 0x65, "f64.le").typed("dd>i"),
	def(F64Ge, 0x66, "f64.ge").typed("dd>i"),
	def(I32Clz, 0x67, "i32.clz").typed("i>i"),
	def(I32Ctz, 0x68, "i32.ctz").typed("i>i"),
	def(I32Popcnt, 0x69, "i32.popcnt").typed("i>i"),
	def(I32Add, 0x6a, "i32.add").typed("ii>i").commutes(),
	def(I32Sub, 0x6b, "i32.sub").typed("ii>i"),
	def(I32Mul, 0x6c, "i32.mul").typed("ii>i").commutes(),
	def(I32DivS, 0x6d, "i32.div_s").typed("ii>i").does(TrapDivideByZero | TrapOverflow),
	def(I32DivU, 0x6e, "i32.div_u").typed("ii>i").does(TrapDivideByZero),
	def(I32RemS, 0x6f, "i32.rem_s").typed("ii>i").does(TrapDivideByZero),
	def(I32RemU, 0x70, "i32.rem_u").typed("ii>i").does(TrapDivideByZero),
	def(I32And, 0x71, "i32.and").typed("ii>i").commutes(),
	def(I32Or, 0x72, "i32.or").typed("ii>i").commutes(),
	def(I32Xor, 0x73, "i32.xor").typed("ii>i").commutes(),
	def(I32Shl, 0x74, "i32.shl").typed("ii>i"),
	def(I32ShrS, 0x75, "i32.shr_s").typed("ii>i"),
	def(I32ShrU, 0x76, "i32.shr_u").typed("ii>i"),
	def(I32Rotl, 0x77, "i32.rotl").typed("ii>i"),
	def(I32Rotr, 0x78, "i32.rotr").typed("ii>i"),
	def(I64Clz, 0x79, "i64.clz").typed("l>l"),
	def(I64Ctz, 0x7a, "i64.ctz").typed("l>l"),
	def(I64Popcnt, 0x7b, "i64.popcnt").typed("l>l"),
	def(I64Add, 0x7c, "i64.add").typed("ll>l").commutes(),
	def(I64Sub, 0x7d, "i64.sub").typed("ll>l"),
	def(I64Mul, 0x7e, "i64.mul").typed("ll>l").commutes(),
	def(I64DivS, 0x7f, "i64.div_s").typed("ll>l").does(TrapDivideByZero | TrapOverflow),
	def(I64DivU, 0x80, "i64.div_u").typed("ll>l").does(TrapDivideByZero),
	def(I64RemS, 0x81, "i64.rem_s").typed("ll>l").does(TrapDivideByZero),
	def(I64RemU, 0x82, "i64.rem_u").typed("ll>l").does(TrapDivideByZero),
	def(I64And, 0x83, "i64.and").typed("ll>l").commutes(),
	def(I64Or, 0x84, "i64.or").typed("ll>l").commutes(),
	def(I64Xor, 0x85, "i64.xor").typed("ll>l").commutes(),
	def(I64Shl, 0x86, "i64.shl").typed("ll>l"),
	def(I64ShrS, 0x87, "i64.shr_s").typed("ll>l"),
	def(I64ShrU, 0x88, "i64.shr_u").typed("ll>l"),
	def(I64Rotl, 0x89, "i64.rotl").typed("ll>l"),
	def(I64Rotr, 0x8a, "i64.rotr").typed("ll>l"),
	def(F32Abs, 0x8b, "f32.abs").typed("f>f"),
	def(F32Neg, 0x8c, "f32.neg").typed("f>f"),
	def(F32Ceil, 0x8d, "f32.ceil").typed("f>f"),
	def(F32Floor, 0x8e, "f32.floor").typed("f>f"),
	def(F32Trunc, 0x8f, "f32.trunc").typed("f>f"),
	def(F32Nearest, 0x90, "f32.nearest").typed("f>f"),
	def(F32Sqrt, 0x91, "f32.sqrt").typed("f>f"),
	def(F32Add, 0x92, "f32.add").typed("ff>f"),
	def(F32Sub, 0x93, "f32.sub").typed("ff>f"),
	def(F32Mul, 0x94, "f32.mul").typed("ff>f"),
	def(F32Div, 0x95, "f32.div").typed("ff>f"),
	def(F32Min, 0x96, "f32.min").typed("ff>f"),
	def(F32Max, 0x97, "f32.max").typed("ff>f"),
	def(F32Copysign, 0x98, "f32.copysign").typed("ff>f"),
	def(F64Abs, 0x99, "f64.abs").typed("d>d"),
	def(F64Neg, 0x9a, "f64.neg").typed("d>d"),
	def(F64Ceil, 0x9b, "f64.ceil").typed("d>d"),
	def(F64Floor, 0x9c, "f64.floor").typed("d>d"),
	def(F64Trunc, 0x9d, "f64.trunc").typed("d>d"),
	def(F64Nearest, 0x9e, "f64.nearest").typed("d>d"),
	def(F64Sqrt, 0x9f, "f64.sqrt").typed("d>d"),
	def(F64Add, 0xa0, "f64.add").typed("dd>d"),
	def(F64Sub, 0xa1, "f64.sub").typed("dd>d"),
	def(F64Mul, 0xa2, "f64.mul").typed("dd>d"),
	def(F64Div, 0xa3, "f64.div").typed("dd>d"),
	def(F64Min, 0xa4, "f64.min").typed("dd>d"),
	def(F64Max, 0xa5, "f64.max").typed("dd>d"),
	def(F64Copysign, 0xa6, "f64.copysign").typed("dd>d"),
	def(I32WrapI64, 0xa7, "i32.wrap_i64").typed("l>i"),
	def(I32TruncF32S, 0xa8, "i32.trunc_f32_s").typed("f>i").does(TrapInvalidConversion | TrapOverflow),
	def(I32TruncF32U, 0xa9, "i32.trunc_f32_u").typed("f>i").does(TrapInvalidConversion | TrapOverflow),
	def(I32TruncF64S, 0xaa, "i32.trunc_f64_s").typed("d>i").does(TrapInvalidConversion | TrapOverflow),
	def(I32TruncF64U, 0xab, "i32.trunc_f64_u").typed("d>i").does(TrapInvalidConversion | TrapOverflow),
	def(I64ExtendI32S, 0xac, "i64.extend_i32_s").typed("i>l"),
	def(I64ExtendI32U, 0xad, "i64.extend_i32_u").typed("i>l"),
	def(I64TruncF32S, 0xae, "i64.trunc_f32_s").typed("f>l").does(TrapInvalidConversion | TrapOverflow),
	def(I64TruncF32U, 0xaf, "i64.trunc_f32_u").typed("f>l").does(TrapInvalidConversion | TrapOverflow),
	def(I64TruncF64S, 0xb0, "i64.trunc_f64_s").typed("d>l").does(TrapInvalidConversion | TrapOverflow),
	def(I64TruncF64U, 0xb1, "i64.trunc_f64_u").typed("d>l").does(TrapInvalidConversion | TrapOverflow),
	def(F32ConvertI32S, 0xb2, "f32.convert_i32_s").typed("i>f"),
	def(F32ConvertI32U, 0xb3, "f32.convert_i32_u").typed("i>f"),
	def(F32ConvertI64S, 0xb4, "f32.convert_i64_s").typed("l>f"),
	def(F32ConvertI64U, 0xb5, "f32.convert_i64_u").typed("l>f"),
	def(F32DemoteF64, 0xb6, "f32.demote_f64").typed("d>f"),
	def(F64ConvertI32S, 0xb7, "f64.convert_i32_s").typed("i>d"),
	def(F64ConvertI32U, 0xb8, "f64.convert_i32_u").typed("i>d"),
	def(F64ConvertI64S, 0xb9, "f64.convert_i64_s").typed("l>d"),
	def(F64ConvertI64U, 0xba, "f64.convert_i64_u").typed("l>d"),
	def(F64PromoteF32, 0xbb, "f64.promote_f32").typed("f>d"),
	def(I32ReinterpretF32, 0xbc, "i32.reinterpret_f32").typed("f>i"),
	def(I64ReinterpretF64, 0xbd, "i64.reinterpret_f64").typed("d>l"),
	def(F32ReinterpretI32, 0xbe, "f32.reinterpret_i32").typed("i>f"),
	def(F64ReinterpretI64, 0xbf, "f64.reinterpret_i64").typed("l>d"),
	def(I32Extend8S, 0xc0, "i32.extend8_s").typed("i>i").needs(FeatureSignExt),
	def(I32Extend16S, 0xc1, "i32.extend16_s").typed("i>i").needs(FeatureSignExt),
	def(I64Extend8S, 0xc2, "i64.extend8_s").typed("l>l").needs(FeatureSignExt),
	def(I64Extend16S, 0xc3, "i64.extend16_s").typed("l>l").needs(FeatureSignExt),
	def(I64Extend32S, 0xc4, "i64.extend32_s").typed("l>l").needs(FeatureSignExt),
	def(I32TruncSatF32S, 0xfc_000, "i32.trunc_sat_f32_s").typed("f>i").needs(FeatureSatConversion),
	def(I32TruncSatF32U, 0xfc_001, "i32.trunc_sat_f32_u").typed("f>i").needs(FeatureSatConversion),
	def(I32TruncSatF64S, 0xfc_002, "i32.trunc_sat_f64_s").typed("d>i").needs(FeatureSatConversion),
	def(I32TruncSatF64U, 0xfc_003, "i32.trunc_sat_f64_u").typed("d>i").needs(FeatureSatConversion),
	def(I64TruncSatF32S, 0xfc_004, "i64.trunc_sat_f32_s").typed("f>l").needs(FeatureSatConversion),
	def(I64TruncSatF32U, 0xfc_005, "i64.trunc_sat_f32_u").typed("f>l").needs(FeatureSatConversion),
	def(I64TruncSatF64S, 0xfc_006, "i64.trunc_sat_f64_s").typed("d>l").needs(FeatureSatConversion),
	def(I64TruncSatF64U, 0xfc_007, "i64.trunc_sat_f64_u").typed("d>l").needs(FeatureSatConversion),
	def(I64Add128, 0xfc_013, "i64.add128").typed("llll>ll").needs(FeatureWideArithmetic),
	def(I64Sub128, 0xfc_014, "i64.sub128").typed("llll>ll").needs(FeatureWideArithmetic),
	def(I64MulWideS, 0xfc_015, "i64.mul_wide_s").typed("ll>ll").needs(FeatureWideArithmetic).commutes(),
	def(I64MulWideU, 0xfc_016, "i64.mul_wide_u").typed("ll>ll").needs(FeatureWideArithmetic).commutes(),
}
