package wasm

// The ops on memories, tables and segments.
const (
	I32Load = endOfControlOps + iota
	I64Load
	F32Load
	F64Load
	I32Load8S
	I32Load8U
	I32Load16S
	I32Load16U
	I64Load8S
	I64Load8U
	I64Load16S
	I64Load16U
	I64Load32S
	I64Load32U
	I32Store
	I64Store
	F32Store
	F64Store
	I32Store8
	I32Store16
	I64Store8
	I64Store16
	I64Store32
	MemorySize
	MemoryGrow
	MemoryInit
	DataDrop
	MemoryCopy
	MemoryFill
	TableGet
	TableSet
	TableInit
	ElemDrop
	TableCopy
	TableGrow
	TableSize
	TableFill
	endOfMemoryOps
)

var memoryOps = []opRow{
	def(I32Load, 0x28, "i32.load").typed("i>i").loads(4),
	def(I64Load, 0x29, "i64.load").typed("i>l").loads(8),
	def(F32Load, 0x2a, "f32.load").typed("i>f").loads(4),
	def(F64Load, 0x2b, "f64.load").typed("i>d").loads(8),
	def(I32Load8S, 0x2c, "i32.load8_s").typed("i>i").loads(1),
	def(I32Load8U, 0x2d, "i32.load8_u").typed("i>i").loads(1),
	def(I32Load16S, 0x2e, "i32.load16_s").typed("i>i").loads(2),
	def(I32Load16U, 0x2f, "i32.load16_u").typed("i>i").loads(2),
	def(I64Load8S, 0x30, "i64.load8_s").typed("i>l").loads(1),
	def(I64Load8U, 0x31, "i64.load8_u").typed("i>l").loads(1),
	def(I64Load16S, 0x32, "i64.load16_s").typed("i>l").loads(2),
	def(I64Load16U, 0x33, "i64.load16_u").typed("i>l").loads(2),
	def(I64Load32S, 0x34, "i64.load32_s").typed("i>l").loads(4),
	def(I64Load32U, 0x35, "i64.load32_u").typed("i>l").loads(4),
	def(I32Store, 0x36, "i32.store").typed("ii>").stores(4),
	def(I64Store, 0x37, "i64.store").typed("il>").stores(8),
	def(F32Store, 0x38, "f32.store").typed("if>").stores(4),
	def(F64Store, 0x39, "f64.store").typed("id>").stores(8),
	def(I32Store8, 0x3a, "i32.store8").typed("ii>").stores(1),
	def(I32Store16, 0x3b, "i32.store16").typed("ii>").stores(2),
	def(I64Store8, 0x3c, "i64.store8").typed("il>").stores(1),
	def(I64Store16, 0x3d, "i64.store16").typed("il>").stores(2),
	def(I64Store32, 0x3e, "i64.store32").typed("il>").stores(4),
	def(MemorySize, 0x3f, "memory.size").typed(">i").with(ImmMemory).does(ReadsMemorySize),
	def(MemoryGrow, 0x40, "memory.grow").typed("i>i").with(ImmMemory).does(ReadsMemorySize | WritesMemorySize | WritesMemory),
	def(MemoryInit, 0xfc_008, "memory.init").typed("iii>").with(ImmMemoryData).does(ReadsSegment | WritesMemory | TrapMemoryBounds).needs(FeatureBulkMemory),
	def(DataDrop, 0xfc_009, "data.drop").typed(">").with(ImmData).does(WritesSegment).needs(FeatureBulkMemory),
	def(MemoryCopy, 0xfc_00a, "memory.copy").typed("iii>").with(ImmMemoryMemory).does(ReadsMemory | WritesMemory | TrapMemoryBounds).needs(FeatureBulkMemory),
	def(MemoryFill, 0xfc_00b, "memory.fill").typed("iii>").with(ImmMemory).does(WritesMemory | TrapMemoryBounds).needs(FeatureBulkMemory),
	def(TableGet, 0x25, "table.get").with(ImmTable).does(ReadsTable | TrapTableBounds).needs(FeatureReferenceTypes),
	def(TableSet, 0x26, "table.set").with(ImmTable).does(WritesTable | TrapTableBounds).needs(FeatureReferenceTypes),
	def(TableInit, 0xfc_00c, "table.init").typed("iii>").with(ImmTableElem).does(ReadsSegment | WritesTable | TrapTableBounds).needs(FeatureBulkMemory),
	def(ElemDrop, 0xfc_00d, "elem.drop").typed(">").with(ImmElem).does(WritesSegment).needs(FeatureBulkMemory),
	def(TableCopy, 0xfc_00e, "table.copy").typed("iii>").with(ImmTableTable).does(ReadsTable | WritesTable | TrapTableBounds).needs(FeatureBulkMemory),
	def(TableGrow, 0xfc_00f, "table.grow").with(ImmTable).does(ReadsTable | WritesTable).needs(FeatureReferenceTypes),
	def(TableSize, 0xfc_010, "table.size").typed(">i").with(ImmTable).does(ReadsTable).needs(FeatureReferenceTypes),
	def(TableFill, 0xfc_011, "table.fill").with(ImmTable).does(WritesTable | TrapTableBounds).needs(FeatureReferenceTypes),
}
