package wasm

// The ops on whole vectors and on single lanes.
const (
	V128Load = endOfAtomicOps + iota
	V128Load8x8S
	V128Load8x8U
	V128Load16x4S
	V128Load16x4U
	V128Load32x2S
	V128Load32x2U
	V128Load8Splat
	V128Load16Splat
	V128Load32Splat
	V128Load64Splat
	V128Store
	V128Const
	I8x16Shuffle
	I8x16Swizzle
	I8x16Splat
	I16x8Splat
	I32x4Splat
	I64x2Splat
	F32x4Splat
	F64x2Splat
	I8x16ExtractLaneS
	I8x16ExtractLaneU
	I8x16ReplaceLane
	I16x8ExtractLaneS
	I16x8ExtractLaneU
	I16x8ReplaceLane
	I32x4ExtractLane
	I32x4ReplaceLane
	I64x2ExtractLane
	I64x2ReplaceLane
	F32x4ExtractLane
	F32x4ReplaceLane
	F64x2ExtractLane
	F64x2ReplaceLane
	V128Not
	V128And
	V128Andnot
	V128Or
	V128Xor
	V128Bitselect
	V128AnyTrue
	V128Load8Lane
	V128Load16Lane
	V128Load32Lane
	V128Load64Lane
	V128Store8Lane
	V128Store16Lane
	V128Store32Lane
	V128Store64Lane
	V128Load32Zero
	V128Load64Zero
	endOfVectorOps
)

var vectorOps = []opRow{
	def(V128Load, 0xfd_000, "v128.load").typed("i>v").loads(16),
	def(V128Load8x8S, 0xfd_001, "v128.load8x8_s").typed("i>v").loads(8),
	def(V128Load8x8U, 0xfd_002, "v128.load8x8_u").typed("i>v").loads(8),
	def(V128Load16x4S, 0xfd_003, "v128.load16x4_s").typed("i>v").loads(8),
	def(V128Load16x4U, 0xfd_004, "v128.load16x4_u").typed("i>v").loads(8),
	def(V128Load32x2S, 0xfd_005, "v128.load32x2_s").typed("i>v").loads(8),
	def(V128Load32x2U, 0xfd_006, "v128.load32x2_u").typed("i>v").loads(8),
	def(V128Load8Splat, 0xfd_007, "v128.load8_splat").typed("i>v").loads(1),
	def(V128Load16Splat, 0xfd_008, "v128.load16_splat").typed("i>v").loads(2),
	def(V128Load32Splat, 0xfd_009, "v128.load32_splat").typed("i>v").loads(4),
	def(V128Load64Splat, 0xfd_00a, "v128.load64_splat").typed("i>v").loads(8),
	def(V128Store, 0xfd_00b, "v128.store").typed("iv>").stores(16),
	def(V128Const, 0xfd_00c, "v128.const").typed(">v").with(ImmV128),
	def(I8x16Shuffle, 0xfd_00d, "i8x16.shuffle").typed("vv>v").with(ImmV128),
	def(I8x16Swizzle, 0xfd_00e, "i8x16.swizzle").typed("vv>v"),
	def(I8x16Splat, 0xfd_00f, "i8x16.splat").typed("i>v"),
	def(I16x8Splat, 0xfd_010, "i16x8.splat").typed("i>v"),
	def(I32x4Splat, 0xfd_011, "i32x4.splat").typed("i>v"),
	def(I64x2Splat, 0xfd_012, "i64x2.splat").typed("l>v"),
	def(F32x4Splat, 0xfd_013, "f32x4.splat").typed("f>v"),
	def(F64x2Splat, 0xfd_014, "f64x2.splat").typed("d>v"),
	def(I8x16ExtractLaneS, 0xfd_015, "i8x16.extract_lane_s").typed("v>i").lanes(16),
	def(I8x16ExtractLaneU, 0xfd_016, "i8x16.extract_lane_u").typed("v>i").lanes(16),
	def(I8x16ReplaceLane, 0xfd_017, "i8x16.replace_lane").typed("vi>v").lanes(16),
	def(I16x8ExtractLaneS, 0xfd_018, "i16x8.extract_lane_s").typed("v>i").lanes(8),
	def(I16x8ExtractLaneU, 0xfd_019, "i16x8.extract_lane_u").typed("v>i").lanes(8),
	def(I16x8ReplaceLane, 0xfd_01a, "i16x8.replace_lane").typed("vi>v").lanes(8),
	def(I32x4ExtractLane, 0xfd_01b, "i32x4.extract_lane").typed("v>i").lanes(4),
	def(I32x4ReplaceLane, 0xfd_01c, "i32x4.replace_lane").typed("vi>v").lanes(4),
	def(I64x2ExtractLane, 0xfd_01d, "i64x2.extract_lane").typed("v>l").lanes(2),
	def(I64x2ReplaceLane, 0xfd_01e, "i64x2.replace_lane").typed("vl>v").lanes(2),
	def(F32x4ExtractLane, 0xfd_01f, "f32x4.extract_lane").typed("v>f").lanes(4),
	def(F32x4ReplaceLane, 0xfd_020, "f32x4.replace_lane").typed("vf>v").lanes(4),
	def(F64x2ExtractLane, 0xfd_021, "f64x2.extract_lane").typed("v>d").lanes(2),
	def(F64x2ReplaceLane, 0xfd_022, "f64x2.replace_lane").typed("vd>v").lanes(2),
	def(V128Not, 0xfd_04d, "v128.not").typed("v>v"),
	def(V128And, 0xfd_04e, "v128.and").typed("vv>v").commutes(),
	def(V128Andnot, 0xfd_04f, "v128.andnot").typed("vv>v"),
	def(V128Or, 0xfd_050, "v128.or").typed("vv>v").commutes(),
	def(V128Xor, 0xfd_051, "v128.xor").typed("vv>v").commutes(),
	def(V128Bitselect, 0xfd_052, "v128.bitselect").typed("vvv>v"),
	def(V128AnyTrue, 0xfd_053, "v128.any_true").typed("v>i"),
	def(V128Load8Lane, 0xfd_054, "v128.load8_lane").typed("iv>v").loads(1).onLane(),
	def(V128Load16Lane, 0xfd_055, "v128.load16_lane").typed("iv>v").loads(2).onLane(),
	def(V128Load32Lane, 0xfd_056, "v128.load32_lane").typed("iv>v").loads(4).onLane(),
	def(V128Load64Lane, 0xfd_057, "v128.load64_lane").typed("iv>v").loads(8).onLane(),
	def(V128Store8Lane, 0xfd_058, "v128.store8_lane").typed("iv>").stores(1).onLane(),
	def(V128Store16Lane, 0xfd_059, "v128.store16_lane").typed("iv>").stores(2).onLane(),
	def(V128Store32Lane, 0xfd_05a, "v128.store32_lane").typed("iv>").stores(4).onLane(),
	def(V128Store64Lane, 0xfd_05b, "v128.store64_lane").typed("iv>").stores(8).onLane(),
	def(V128Load32Zero, 0xfd_05c, "v128.load32_zero").typed("i>v").loads(4),
	def(V128Load64Zero, 0xfd_05d, "v128.load64_zero").typed("i>v").loads(8),
}
