package wasm

// The atomic ops.
const (
	MemoryAtomicNotify = endOfReferenceOps + iota
	MemoryAtomicWait32
	MemoryAtomicWait64
	AtomicFence
	I32AtomicLoad
	I64AtomicLoad
	I32AtomicLoad8U
	I32AtomicLoad16U
	I64AtomicLoad8U
	I64AtomicLoad16U
	I64AtomicLoad32U
	I32AtomicStore
	I64AtomicStore
	I32AtomicStore8
	I32AtomicStore16
	I64AtomicStore8
	I64AtomicStore16
	I64AtomicStore32
	I32AtomicRmwAdd
	I64AtomicRmwAdd
	I32AtomicRmw8AddU
	I32AtomicRmw16AddU
	I64AtomicRmw8AddU
	I64AtomicRmw16AddU
	I64AtomicRmw32AddU
	I32AtomicRmwSub
	I64AtomicRmwSub
	I32AtomicRmw8SubU
	I32AtomicRmw16SubU
	I64AtomicRmw8SubU
	I64AtomicRmw16SubU
	I64AtomicRmw32SubU
	I32AtomicRmwAnd
	I64AtomicRmwAnd
	I32AtomicRmw8AndU
	I32AtomicRmw16AndU
	I64AtomicRmw8AndU
	I64AtomicRmw16AndU
	I64AtomicRmw32AndU
	I32AtomicRmwOr
	I64AtomicRmwOr
	I32AtomicRmw8OrU
	I32AtomicRmw16OrU
	I64AtomicRmw8OrU
	I64AtomicRmw16OrU
	I64AtomicRmw32OrU
	I32AtomicRmwXor
	I64AtomicRmwXor
	I32AtomicRmw8XorU
	I32AtomicRmw16XorU
	I64AtomicRmw8XorU
	I64AtomicRmw16XorU
	I64AtomicRmw32XorU
	I32AtomicRmwXchg
	I64AtomicRmwXchg
	I32AtomicRmw8XchgU
	I32AtomicRmw16XchgU
	I64AtomicRmw8XchgU
	I64AtomicRmw16XchgU
	I64AtomicRmw32XchgU
	I32AtomicRmwCmpxchg
	I64AtomicRmwCmpxchg
	I32AtomicRmw8CmpxchgU
	I32AtomicRmw16CmpxchgU
	I64AtomicRmw8CmpxchgU
	I64AtomicRmw16CmpxchgU
	I64AtomicRmw32CmpxchgU
	endOfAtomicOps
)

var atomicOps = []opRow{
	def(MemoryAtomicNotify, 0xfe_000, "memory.atomic.notify").typed("ii>i").updates(4),
	def(MemoryAtomicWait32, 0xfe_001, "memory.atomic.wait32").typed("iil>i").loads(4).does(MayNotReturn),
	def(MemoryAtomicWait64, 0xfe_002, "memory.atomic.wait64").typed("ill>i").loads(8).does(MayNotReturn),
	def(AtomicFence, 0xfe_003, "atomic.fence").typed(">").with(ImmZeroByte),
	def(I32AtomicLoad, 0xfe_010, "i32.atomic.load").typed("i>i").loads(4),
	def(I64AtomicLoad, 0xfe_011, "i64.atomic.load").typed("i>l").loads(8),
	def(I32AtomicLoad8U, 0xfe_012, "i32.atomic.load8_u").typed("i>i").loads(1),
	def(I32AtomicLoad16U, 0xfe_013, "i32.atomic.load16_u").typed("i>i").loads(2),
	def(I64AtomicLoad8U, 0xfe_014, "i64.atomic.load8_u").typed("i>l").loads(1),
	def(I64AtomicLoad16U, 0xfe_015, "i64.atomic.load16_u").typed("i>l").loads(2),
	def(I64AtomicLoad32U, 0xfe_016, "i64.atomic.load32_u").typed("i>l").loads(4),
	def(I32AtomicStore, 0xfe_017, "i32.atomic.store").typed("ii>").stores(4),
	def(I64AtomicStore, 0xfe_018, "i64.atomic.store").typed("il>").stores(8),
	def(I32AtomicStore8, 0xfe_019, "i32.atomic.store8").typed("ii>").stores(1),
	def(I32AtomicStore16, 0xfe_01a, "i32.atomic.store16").typed("ii>").stores(2),
	def(I64AtomicStore8, 0xfe_01b, "i64.atomic.store8").typed("il>").stores(1),
	def(I64AtomicStore16, 0xfe_01c, "i64.atomic.store16").typed("il>").stores(2),
	def(I64AtomicStore32, 0xfe_01d, "i64.atomic.store32").typed("il>").stores(4),
	def(I32AtomicRmwAdd, 0xfe_01e, "i32.atomic.rmw.add").typed("ii>i").updates(4),
	def(I64AtomicRmwAdd, 0xfe_01f, "i64.atomic.rmw.add").typed("il>l").updates(8),
	def(I32AtomicRmw8AddU, 0xfe_020, "i32.atomic.rmw8.add_u").typed("ii>i").updates(1),
	def(I32AtomicRmw16AddU, 0xfe_021, "i32.atomic.rmw16.add_u").typed("ii>i").updates(2),
	def(I64AtomicRmw8AddU, 0xfe_022, "i64.atomic.rmw8.add_u").typed("il>l").updates(1),
	def(I64AtomicRmw16AddU, 0xfe_023, "i64.atomic.rmw16.add_u").typed("il>l").updates(2),
	def(I64AtomicRmw32AddU, 0xfe_024, "i64.atomic.rmw32.add_u").typed("il>l").updates(4),
	def(I32AtomicRmwSub, 0xfe_025, "i32.atomic.rmw.sub").typed("ii>i").updates(4),
	def(I64AtomicRmwSub, 0xfe_026, "i64.atomic.rmw.sub").typed("il>l").updates(8),
	def(I32AtomicRmw8SubU, 0xfe_027, "i32.atomic.rmw8.sub_u").typed("ii>i").updates(1),
	def(I32AtomicRmw16SubU, 0xfe_028, "i32.atomic.rmw16.sub_u").typed("ii>i").updates(2),
	def(I64AtomicRmw8SubU, 0xfe_029, "i64.atomic.rmw8.sub_u").typed("il>l").updates(1),
	def(I64AtomicRmw16SubU, 0xfe_02a, "i64.atomic.rmw16.sub_u").typed("il>l").updates(2),
	def(I64AtomicRmw32SubU, 0xfe_02b, "i64.atomic.rmw32.sub_u").typed("il>l").updates(4),
	def(I32AtomicRmwAnd, 0xfe_02c, "i32.atomic.rmw.and").typed("ii>i").updates(4),
	def(I64AtomicRmwAnd, 0xfe_02d, "i64.atomic.rmw.and").typed("il>l").updates(8),
	def(I32AtomicRmw8AndU, 0xfe_02e, "i32.atomic.rmw8.and_u").typed("ii>i").updates(1),
	def(I32AtomicRmw16AndU, 0xfe_02f, "i32.atomic.rmw16.and_u").typed("ii>i").updates(2),
	def(I64AtomicRmw8AndU, 0xfe_030, "i64.atomic.rmw8.and_u").typed("il>l").updates(1),
	def(I64AtomicRmw16AndU, 0xfe_031, "i64.atomic.rmw16.and_u").typed("il>l").updates(2),
	def(I64AtomicRmw32AndU, 0xfe_032, "i64.atomic.rmw32.and_u").typed("il>l").updates(4),
	def(I32AtomicRmwOr, 0xfe_033, "i32.atomic.rmw.or").typed("ii>i").updates(4),
	def(I64AtomicRmwOr, 0xfe_034, "i64.atomic.rmw.or").typed("il>l").updates(8),
	def(I32AtomicRmw8OrU, 0xfe_035, "i32.atomic.rmw8.or_u").typed("ii>i").updates(1),
	def(I32AtomicRmw16OrU, 0xfe_036, "i32.atomic.rmw16.or_u").typed("ii>i").updates(2),
	def(I64AtomicRmw8OrU, 0xfe_037, "i64.atomic.rmw8.or_u").typed("il>l").updates(1),
	def(I64AtomicRmw16OrU, 0xfe_038, "i64.atomic.rmw16.or_u").typed("il>l").updates(2),
	def(I64AtomicRmw32OrU, 0xfe_039, "i64.atomic.rmw32.or_u").typed("il>l").updates(4),
	def(I32AtomicRmwXor, 0xfe_03a, "i32.atomic.rmw.xor").typed("ii>i").updates(4),
	def(I64AtomicRmwXor, 0xfe_03b, "i64.atomic.rmw.xor").typed("il>l").updates(8),
	def(I32AtomicRmw8XorU, 0xfe_03c, "i32.atomic.rmw8.xor_u").typed("ii>i").updates(1),
	def(I32AtomicRmw16XorU, 0xfe_03d, "i32.atomic.rmw16.xor_u").typed("ii>i").updates(2),
	def(I64AtomicRmw8XorU, 0xfe_03e, "i64.atomic.rmw8.xor_u").typed("il>l").updates(1),
	def(I64AtomicRmw16XorU, 0xfe_03f, "i64.atomic.rmw16.xor_u").typed("il>l").updates(2),
	def(I64AtomicRmw32XorU, 0xfe_040, "i64.atomic.rmw32.xor_u").typed("il>l").updates(4),
	def(I32AtomicRmwXchg, 0xfe_041, "i32.atomic.rmw.xchg").typed("ii>i").updates(4),
	def(I64AtomicRmwXchg, 0xfe_042, "i64.atomic.rmw.xchg").typed("il>l").updates(8),
	def(I32AtomicRmw8XchgU, 0xfe_043, "i32.atomic.rmw8.xchg_u").typed("ii>i").updates(1),
	def(I32AtomicRmw16XchgU, 0xfe_044, "i32.atomic.rmw16.xchg_u").typed("ii>i").updates(2),
	def(I64AtomicRmw8XchgU, 0xfe_045, "i64.atomic.rmw8.xchg_u").typed("il>l").updates(1),
	def(I64AtomicRmw16XchgU, 0xfe_046, "i64.atomic.rmw16.xchg_u").typed("il>l").updates(2),
	def(I64AtomicRmw32XchgU, 0xfe_047, "i64.atomic.rmw32.xchg_u").typed("il>l").updates(4),
	def(I32AtomicRmwCmpxchg, 0xfe_048, "i32.atomic.rmw.cmpxchg").typed("iii>i").updates(4),
	def(I64AtomicRmwCmpxchg, 0xfe_049, "i64.atomic.rmw.cmpxchg").typed("ill>l").updates(8),
	def(I32AtomicRmw8CmpxchgU, 0xfe_04a, "i32.atomic.rmw8.cmpxchg_u").typed("iii>i").updates(1),
	def(I32AtomicRmw16CmpxchgU, 0xfe_04b, "i32.atomic.rmw16.cmpxchg_u").typed("iii>i").updates(2),
	def(I64AtomicRmw8CmpxchgU, 0xfe_04c, "i64.atomic.rmw8.cmpxchg_u").typed("ill>l").updates(1),
	def(I64AtomicRmw16CmpxchgU, 0xfe_04d, "i64.atomic.rmw16.cmpxchg_u").typed("ill>l").updates(2),
	def(I64AtomicRmw32CmpxchgU, 0xfe_04e, "i64.atomic.rmw32.cmpxchg_u").typed("ill>l").updates(4),
}
