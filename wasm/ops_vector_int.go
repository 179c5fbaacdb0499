package wasm

// The ops on vectors of integers.
const (
	I8x16Eq = endOfVectorOps + iota
	I8x16Ne
	I8x16LtS
	I8x16LtU
	I8x16GtS
	I8x16GtU
	I8x16LeS
	I8x16LeU
	I8x16GeS
	I8x16GeU
	I8x16Abs
	I8x16Neg
	I8x16Popcnt
	I8x16AllTrue
	I8x16Bitmask
	I8x16NarrowI16x8S
	I8x16NarrowI16x8U
	I8x16Shl
	I8x16ShrS
	I8x16ShrU
	I8x16Add
	I8x16AddSatS
	I8x16AddSatU
	I8x16Sub
	I8x16SubSatS
	I8x16SubSatU
	I8x16MinS
	I8x16MinU
	I8x16MaxS
	I8x16MaxU
	I8x16AvgrU
	I16x8Eq
	I16x8Ne
	I16x8LtS
	I16x8LtU
	I16x8GtS
	I16x8GtU
	I16x8LeS
	I16x8LeU
	I16x8GeS
	I16x8GeU
	I16x8ExtaddPairwiseI8x16S
	I16x8ExtaddPairwiseI8x16U
	I16x8Abs
	I16x8Neg
	I16x8Q15mulrSatS
	I16x8AllTrue
	I16x8Bitmask
	I16x8NarrowI32x4S
	I16x8NarrowI32x4U
	I16x8ExtendLowI8x16S
	I16x8ExtendHighI8x16S
	I16x8ExtendLowI8x16U
	I16x8ExtendHighI8x16U
	I16x8Shl
	I16x8ShrS
	I16x8ShrU
	I16x8Add
	I16x8AddSatS
	I16x8AddSatU
	I16x8Sub
	I16x8SubSatS
	I16x8SubSatU
	I16x8Mul
	I16x8MinS
	I16x8MinU
	I16x8MaxS
	I16x8MaxU
	I16x8AvgrU
	I16x8ExtmulLowI8x16S
	I16x8ExtmulHighI8x16S
	I16x8ExtmulLowI8x16U
	I16x8ExtmulHighI8x16U
	I32x4Eq
	I32x4Ne
	I32x4LtS
	I32x4LtU
	I32x4GtS
	I32x4GtU
	I32x4LeS
	I32x4LeU
	I32x4GeS
	I32x4GeU
	I32x4ExtaddPairwiseI16x8S
	I32x4ExtaddPairwiseI16x8U
	I32x4Abs
	I32x4Neg
	I32x4AllTrue
	I32x4Bitmask
	I32x4ExtendLowI16x8S
	I32x4ExtendHighI16x8S
	I32x4ExtendLowI16x8U
	I32x4ExtendHighI16x8U
	I32x4Shl
	I32x4ShrS
	I32x4ShrU
	I32x4Add
	I32x4Sub
	I32x4Mul
	I32x4MinS
	I32x4MinU
	I32x4MaxS
	I32x4MaxU
	I32x4DotI16x8S
	I32x4ExtmulLowI16x8S
	I32x4ExtmulHighI16x8S
	I32x4ExtmulLowI16x8U
	I32x4ExtmulHighI16x8U
	I32x4TruncSatF32x4S
	I32x4TruncSatF32x4U
	I32x4TruncSatF64x2SZero
	I32x4TruncSatF64x2UZero
	I64x2Abs
	I64x2Neg
	I64x2AllTrue
	I64x2Bitmask
	I64x2ExtendLowI32x4S
	I64x2ExtendHighI32x4S
	I64x2ExtendLowI32x4U
	I64x2ExtendHighI32x4U
	I64x2Shl
	I64x2ShrS
	I64x2ShrU
	I64x2Add
	I64x2Sub
	I64x2Mul
	I64x2Eq
	I64x2Ne
	I64x2LtS
	I64x2GtS
	I64x2LeS
	I64x2GeS
	I64x2ExtmulLowI32x4S
	I64x2ExtmulHighI32x4S
	I64x2ExtmulLowI32x4U
	I64x2ExtmulHighI32x4U
	endOfIntVectorOps
)

var intVectorOps = []opRow{
	def(I8x16Eq, 0xfd_023, "i8x16.eq").typed("vv>v").commutes(),
	def(I8x16Ne, 0xfd_024, "i8x16.ne").typed("vv>v").commutes(),
	def(I8x16LtS, 0xfd_025, "i8x16.lt_s").typed("vv>v"),
	def(I8x16LtU, 0xfd_026, "i8x16.lt_u").typed("vv>v"),
	def(I8x16GtS, 0xfd_027, "i8x16.gt_s").typed("vv>v"),
	def(I8x16GtU, 0xfd_028, "i8x16.gt_u").typed("vv>v"),
	def(I8x16LeS, 0xfd_029, "i8x16.le_s").typed("vv>v"),
	def(I8x16LeU, 0xfd_02a, "i8x16.le_u").typed("vv>v"),
	def(I8x16GeS, 0xfd_02b, "i8x16.ge_s").typed("vv>v"),
	def(I8x16GeU, 0xfd_02c, "i8x16.ge_u").typed("vv>v"),
	def(I8x16Abs, 0xfd_060, "i8x16.abs").typed("v>v"),
	def(I8x16Neg, 0xfd_061, "i8x16.neg").typed("v>v"),
	def(I8x16Popcnt, 0xfd_062, "i8x16.popcnt").typed("v>v"),
	def(I8x16AllTrue, 0xfd_063, "i8x16.all_true").typed("v>i"),
	def(I8x16Bitmask, 0xfd_064, "i8x16.bitmask").typed("v>i"),
	def(I8x16NarrowI16x8S, 0xfd_065, "i8x16.narrow_i16x8_s").typed("vv>v"),
	def(I8x16NarrowI16x8U, 0xfd_066, "i8x16.narrow_i16x8_u").typed("vv>v"),
	def(I8x16Shl, 0xfd_06b, "i8x16.shl").typed("vi>v"),
	def(I8x16ShrS, 0xfd_06c, "i8x16.shr_s").typed("vi>v"),
	def(I8x16ShrU, 0xfd_06d, "i8x16.shr_u").typed("vi>v"),
	def(I8x16Add, 0xfd_06e, "i8x16.add").typed("vv>v").commutes(),
	def(I8x16AddSatS, 0xfd_06f, "i8x16.add_sat_s").typed("vv>v").commutes(),
	def(I8x16AddSatU, 0xfd_070, "i8x16.add_sat_u").typed("vv>v").commutes(),
	def(I8x16Sub, 0xfd_071, "i8x16.sub").typed("vv>v"),
	def(I8x16SubSatS, 0xfd_072, "i8x16.sub_sat_s").typed("vv>v"),
	def(I8x16SubSatU, 0xfd_073, "i8x16.sub_sat_u").typed("vv>v"),
	def(I8x16MinS, 0xfd_076, "i8x16.min_s").typed("vv>v").commutes(),
	def(I8x16MinU, 0xfd_077, "i8x16.min_u").typed("vv>v").commutes(),
	def(I8x16MaxS, 0xfd_078, "i8x16.max_s").typed("vv>v").commutes(),
	def(I8x16MaxU, 0xfd_079, "i8x16.max_u").typed("vv>v").commutes(),
	def(I8x16AvgrU, 0xfd_07b, "i8x16.avgr_u").typed("vv>v").commutes(),
	def(I16x8Eq, 0xfd_02d, "i16x8.eq").typed("vv>v").commutes(),
	def(I16x8Ne, 0xfd_02e, "i16x8.ne").typed("vv>v").commutes(),
	def(I16x8LtS, 0xfd_02f, "i16x8.lt_s").typed("vv>v"),
	def(I16x8LtU, 0xfd_030, "i16x8.lt_u").typed("vv>v"),
	def(I16x8GtS, 0xfd_031, "i16x8.gt_s").typed("vv>v"),
	def(I16x8GtU, 0xfd_032, "i16x8.gt_u").typed("vv>v"),
	def(I16x8LeS, 0xfd_033, "i16x8.le_s").typed("vv>v"),
	def(I16x8LeU, 0xfd_034, "i16x8.le_u").typed("vv>v"),
	def(I16x8GeS, 0xfd_035, "i16x8.ge_s").typed("vv>v"),
	def(I16x8GeU, 0xfd_036, "i16x8.ge_u").typed("vv>v"),
	def(I16x8ExtaddPairwiseI8x16S, 0xfd_07c, "i16x8.extadd_pairwise_i8x16_s").typed("v>v"),
	def(I16x8ExtaddPairwiseI8x16U, 0xfd_07d, "i16x8.extadd_pairwise_i8x16_u").typed("v>v"),
	def(I16x8Abs, 0xfd_080, "i16x8.abs").typed("v>v"),
	def(I16x8Neg, 0xfd_081, "i16x8.neg").typed("v>v"),
	def(I16x8Q15mulrSatS, 0xfd_082, "i16x8.q15mulr_sat_s").typed("vv>v").commutes(),
	def(I16x8AllTrue, 0xfd_083, "i16x8.all_true").typed("v>i"),
	def(I16x8Bitmask, 0xfd_084, "i16x8.bitmask").typed("v>i"),
	def(I16x8NarrowI32x4S, 0xfd_085, "i16x8.narrow_i32x4_s").typed("vv>v"),
	def(I16x8NarrowI32x4U, 0xfd_086, "i16x8.narrow_i32x4_u").typed("vv>v"),
	def(I16x8ExtendLowI8x16S, 0xfd_087, "i16x8.extend_low_i8x16_s").typed("v>v"),
	def(I16x8ExtendHighI8x16S, 0xfd_088, "i16x8.extend_high_i8x16_s").typed("v>v"),
	def(I16x8ExtendLowI8x16U, 0xfd_089, "i16x8.extend_low_i8x16_u").typed("v>v"),
	def(I16x8ExtendHighI8x16U, 0xfd_08a, "i16x8.extend_high_i8x16_u").typed("v>v"),
	def(I16x8Shl, 0xfd_08b, "i16x8.shl").typed("vi>v"),
	def(I16x8ShrS, 0xfd_08c, "i16x8.shr_s").typed("vi>v"),
	def(I16x8ShrU, 0xfd_08d, "i16x8.shr_u").typed("vi>v"),
	def(I16x8Add, 0xfd_08e, "i16x8.add").typed("vv>v").commutes(),
	def(I16x8AddSatS, 0xfd_08f, "i16x8.add_sat_s").typed("vv>v").commutes(),
	def(I16x8AddSatU, 0xfd_090, "i16x8.add_sat_u").typed("vv>v").commutes(),
	def(I16x8Sub, 0xfd_091, "i16x8.sub").typed("vv>v"),
	def(I16x8SubSatS, 0xfd_092, "i16x8.sub_sat_s").typed("vv>v"),
	def(I16x8SubSatU, 0xfd_093, "i16x8.sub_sat_u").typed("vv>v"),
	def(I16x8Mul, 0xfd_095, "i16x8.mul").typed("vv>v").commutes(),
	def(I16x8MinS, 0xfd_096, "i16x8.min_s").typed("vv>v").commutes(),
	def(I16x8MinU, 0xfd_097, "i16x8.min_u").typed("vv>v").commutes(),
	def(I16x8MaxS, 0xfd_098, "i16x8.max_s").typed("vv>v").commutes(),
	def(I16x8MaxU, 0xfd_099, "i16x8.max_u").typed("vv>v").commutes(),
	def(I16x8AvgrU, 0xfd_09b, "i16x8.avgr_u").typed("vv>v").commutes(),
	def(I16x8ExtmulLowI8x16S, 0xfd_09c, "i16x8.extmul_low_i8x16_s").typed("vv>v").commutes(),
	def(I16x8ExtmulHighI8x16S, 0xfd_09d, "i16x8.extmul_high_i8x16_s").typed("vv>v").commutes(),
	def(I16x8ExtmulLowI8x16U, 0xfd_09e, "i16x8.extmul_low_i8x16_u").typed("vv>v").commutes(),
	def(I16x8ExtmulHighI8x16U, 0xfd_09f, "i16x8.extmul_high_i8x16_u").typed("vv>v").commutes(),
	def(I32x4Eq, 0xfd_037, "i32x4.eq").typed("vv>v").commutes(),
	def(I32x4Ne, 0xfd_038, "i32x4.ne").typed("vv>v").commutes(),
	def(I32x4LtS, 0xfd_039, "i32x4.lt_s").typed("vv>v"),
	def(I32x4LtU, 0xfd_03a, "i32x4.lt_u").typed("vv>v"),
	def(I32x4GtS, 0xfd_03b, "i32x4.gt_s").typed("vv>v"),
	def(I32x4GtU, 0xfd_03c, "i32x4.gt_u").typed("vv>v"),
	def(I32x4LeS, 0xfd_03d, "i32x4.le_s").typed("vv>v"),
	def(I32x4LeU, 0xfd_03e, "i32x4.le_u").typed("vv>v"),
	def(I32x4GeS, 0xfd_03f, "i32x4.ge_s").typed("vv>v"),
	def(I32x4GeU, 0xfd_040, "i32x4.ge_u").typed("vv>v"),
	def(I32x4ExtaddPairwiseI16x8S, 0xfd_07e, "i32x4.extadd_pairwise_i16x8_s").typed("v>v"),
	def(I32x4ExtaddPairwiseI16x8U, 0xfd_07f, "i32x4.extadd_pairwise_i16x8_u").typed("v>v"),
	def(I32x4Abs, 0xfd_0a0, "i32x4.abs").typed("v>v"),
	def(I32x4Neg, 0xfd_0a1, "i32x4.neg").typed("v>v"),
	def(I32x4AllTrue, 0xfd_0a3, "i32x4.all_true").typed("v>i"),
	def(I32x4Bitmask, 0xfd_0a4, "i32x4.bitmask").typed("v>i"),
	def(I32x4ExtendLowI16x8S, 0xfd_0a7, "i32x4.extend_low_i16x8_s").typed("v>v"),
	def(I32x4ExtendHighI16x8S, 0xfd_0a8, "i32x4.extend_high_i16x8_s").typed("v>v"),
	def(I32x4ExtendLowI16x8U, 0xfd_0a9, "i32x4.extend_low_i16x8_u").typed("v>v"),
	def(I32x4ExtendHighI16x8U, 0xfd_0aa, "i32x4.extend_high_i16x8_u").typed("v>v"),
	def(I32x4Shl, 0xfd_0ab, "i32x4.shl").typed("vi>v"),
	def(I32x4ShrS, 0xfd_0ac, "i32x4.shr_s").typed("vi>v"),
	def(I32x4ShrU, 0xfd_0ad, "i32x4.shr_u").typed("vi>v"),
	def(I32x4Add, 0xfd_0ae, "i32x4.add").typed("vv>v").commutes(),
	def(I32x4Sub, 0xfd_0b1, "i32x4.sub").typed("vv>v"),
	def(I32x4Mul, 0xfd_0b5, "i32x4.mul").typed("vv>v").commutes(),
	def(I32x4MinS, 0xfd_0b6, "i32x4.min_s").typed("vv>v").commutes(),
	def(I32x4MinU, 0xfd_0b7, "i32x4.min_u").typed("vv>v").commutes(),
	def(I32x4MaxS, 0xfd_0b8, "i32x4.max_s").typed("vv>v").commutes(),
	def(I32x4MaxU, 0xfd_0b9, "i32x4.max_u").typed("vv>v").commutes(),
	def(I32x4DotI16x8S, 0xfd_0ba, "i32x4.dot_i16x8_s").typed("vv>v").commutes(),
	def(I32x4ExtmulLowI16x8S, 0xfd_0bc, "i32x4.extmul_low_i16x8_s").typed("vv>v").commutes(),
	def(I32x4ExtmulHighI16x8S, 0xfd_0bd, "i32x4.extmul_high_i16x8_s").typed("vv>v").commutes(),
	def(I32x4ExtmulLowI16x8U, 0xfd_0be, "i32x4.extmul_low_i16x8_u").typed("vv>v").commutes(),
	def(I32x4ExtmulHighI16x8U, 0xfd_0bf, "i32x4.extmul_high_i16x8_u").typed("vv>v").commutes(),
	def(I32x4TruncSatF32x4S, 0xfd_0f8, "i32x4.trunc_sat_f32x4_s").typed("v>v"),
	def(I32x4TruncSatF32x4U, 0xfd_0f9, "i32x4.trunc_sat_f32x4_u").typed("v>v"),
	def(I32x4TruncSatF64x2SZero, 0xfd_0fc, "i32x4.trunc_sat_f64x2_s_zero").typed("v>v"),
	def(I32x4TruncSatF64x2UZero, 0xfd_0fd, "i32x4.trunc_sat_f64x2_u_zero").typed("v>v"),
	def(I64x2Abs, 0xfd_0c0, "i64x2.abs").typed("v>v"),
	def(I64x2Neg, 0xfd_0c1, "i64x2.neg").typed("v>v"),
	def(I64x2AllTrue, 0xfd_0c3, "i64x2.all_true").typed("v>i"),
	def(I64x2Bitmask, 0xfd_0c4, "i64x2.bitmask").typed("v>i"),
	def(I64x2ExtendLowI32x4S, 0xfd_0c7, "i64x2.extend_low_i32x4_s").typed("v>v"),
	def(I64x2ExtendHighI32x4S, 0xfd_0c8, "i64x2.extend_high_i32x4_s").typed("v>v"),
	def(I64x2ExtendLowI32x4U, 0xfd_0c9, "i64x2.extend_low_i32x4_u").typed("v>v"),
	def(I64x2ExtendHighI32x4U, 0xfd_0ca, "i64x2.extend_high_i32x4_u").typed("v>v"),
	def(I64x2Shl, 0xfd_0cb, "i64x2.shl").typed("vi>v"),
	def(I64x2ShrS, 0xfd_0cc, "i64x2.shr_s").typed("vi>v"),
	def(I64x2ShrU, 0xfd_0cd, "i64x2.shr_u").typed("vi>v"),
	def(I64x2Add, 0xfd_0ce, "i64x2.add").typed("vv>v").commutes(),
	def(I64x2Sub, 0xfd_0d1, "i64x2.sub").typed("vv>v"),
	def(I64x2Mul, 0xfd_0d5, "i64x2.mul").typed("vv>v").commutes(),
	def(I64x2Eq, 0xfd_0d6, "i64x2.eq").typed("vv>v").commutes(),
	def(I64x2Ne, 0xfd_0d7, "i64x2.ne").typed("vv>v").commutes(),
	def(I64x2LtS, 0xfd_0d8, "i64x2.lt_s").typed("vv>v"),
	def(I64x2GtS, 0xfd_0d9, "i64x2.gt_s").typed("vv>v"),
	def(I64x2LeS, 0xfd_0da, "i64x2.le_s").typed("vv>v"),
	def(I64x2GeS, 0xfd_0db, "i64x2.ge_s").typed("vv>v"),
	def(I64x2ExtmulLowI32x4S, 0xfd_0dc, "i64x2.extmul_low_i32x4_s").typed("vv>v").commutes(),
	def(I64x2ExtmulHighI32x4S, 0xfd_0dd, "i64x2.extmul_high_i32x4_s").typed("vv>v").commutes(),
	def(I64x2ExtmulLowI32x4U, 0xfd_0de, "i64x2.extmul_low_i32x4_u").typed("vv>v").commutes(),
	def(I64x2ExtmulHighI32x4U, 0xfd_0df, "i64x2.extmul_high_i32x4_u").typed("vv>v").commutes(),
}
