package wasm

// The ops on references, structs and arrays.
const (
	RefNull = endOfNumericOps + iota
	RefIsNull
	RefFunc
	RefEq
	RefAsNonNull
	StructNew
	StructNewDefault
	StructGet
	StructGetS
	StructGetU
	StructSet
	ArrayNew
	ArrayNewDefault
	ArrayNewFixed
	ArrayNewData
	ArrayNewElem
	ArrayGet
	ArrayGetS
	ArrayGetU
	ArraySet
	ArrayLen
	ArrayFill
	ArrayCopy
	ArrayInitData
	ArrayInitElem
	RefTest
	RefCast
	AnyConvertExtern
	ExternConvertAny
	RefI31
	I31GetS
	I31GetU
	endOfReferenceOps
)

const arrayTraps = TrapNullReference | TrapArrayBounds

var referenceOps = []opRow{
	def(RefNull, 0xd0, "ref.null").with(ImmValType).needs(FeatureReferenceTypes),
	def(RefIsNull, 0xd1, "ref.is_null").needs(FeatureReferenceTypes),
	def(RefFunc, 0xd2, "ref.func").with(ImmFunc).needs(FeatureReferenceTypes),
	def(RefEq, 0xd3, "ref.eq").typed("ee>i").needs(FeatureGC).commutes(),
	def(RefAsNonNull, 0xd4, "ref.as_non_null").does(TrapNullReference).needs(FeatureFunctionReferences),
	def(StructNew, 0xfb_000, "struct.new").with(ImmType).does(Allocates).needs(FeatureGC),
	def(StructNewDefault, 0xfb_001, "struct.new_default").with(ImmType).does(Allocates).needs(FeatureGC),
	def(StructGet, 0xfb_002, "struct.get").with(ImmTypeField).does(ReadsHeap | TrapNullReference).needs(FeatureGC),
	def(StructGetS, 0xfb_003, "struct.get_s").with(ImmTypeField).does(ReadsHeap | TrapNullReference).needs(FeatureGC),
	def(StructGetU, 0xfb_004, "struct.get_u").with(ImmTypeField).does(ReadsHeap | TrapNullReference).needs(FeatureGC),
	def(StructSet, 0xfb_005, "struct.set").with(ImmTypeField).does(WritesHeap | TrapNullReference).needs(FeatureGC),
	def(ArrayNew, 0xfb_006, "array.new").with(ImmType).does(Allocates).needs(FeatureGC),
	def(ArrayNewDefault, 0xfb_007, "array.new_default").with(ImmType).does(Allocates).needs(FeatureGC),
	def(ArrayNewFixed, 0xfb_008, "array.new_fixed").with(ImmTypeCount).does(Allocates).needs(FeatureGC),
	def(ArrayNewData, 0xfb_009, "array.new_data").with(ImmTypeData).does(Allocates | ReadsSegment | TrapMemoryBounds).needs(FeatureGC),
	def(ArrayNewElem, 0xfb_00a, "array.new_elem").with(ImmTypeElem).does(Allocates | ReadsSegment | TrapTableBounds).needs(FeatureGC),
	def(ArrayGet, 0xfb_00b, "array.get").with(ImmType).does(ReadsHeap | arrayTraps).needs(FeatureGC),
	def(ArrayGetS, 0xfb_00c, "array.get_s").with(ImmType).does(ReadsHeap | arrayTraps).needs(FeatureGC),
	def(ArrayGetU, 0xfb_00d, "array.get_u").with(ImmType).does(ReadsHeap | arrayTraps).needs(FeatureGC),
	def(ArraySet, 0xfb_00e, "array.set").with(ImmType).does(WritesHeap | arrayTraps).needs(FeatureGC),
	def(ArrayLen, 0xfb_00f, "array.len").typed("a>i").does(TrapNullReference).needs(FeatureGC),
	def(ArrayFill, 0xfb_010, "array.fill").with(ImmType).does(WritesHeap | arrayTraps).needs(FeatureGC),
	def(ArrayCopy, 0xfb_011, "array.copy").with(ImmTypeType).does(ReadsHeap | WritesHeap | arrayTraps).needs(FeatureGC),
	def(ArrayInitData, 0xfb_012, "array.init_data").with(ImmTypeData).does(ReadsSegment | WritesHeap | arrayTraps | TrapMemoryBounds).needs(FeatureGC),
	def(ArrayInitElem, 0xfb_013, "array.init_elem").with(ImmTypeElem).does(ReadsSegment | WritesHeap | arrayTraps | TrapTableBounds).needs(FeatureGC),
	def(RefTest, 0xfb_014, "ref.test").with(ImmValType).needs(FeatureGC),
	def(RefCast, 0xfb_016, "ref.cast").with(ImmValType).does(TrapFailedCast).needs(FeatureGC),
	def(AnyConvertExtern, 0xfb_01a, "any.convert_extern").needs(FeatureGC),
	def(ExternConvertAny, 0xfb_01b, "extern.convert_any").needs(FeatureGC),
	def(RefI31, 0xfb_01c, "ref.i31").typed("i>J").needs(FeatureGC),
	def(I31GetS, 0xfb_01d, "i31.get_s").typed("j>i").does(TrapNullReference).needs(FeatureGC),
	def(I31GetU, 0xfb_01e, "i31.get_u").typed("j>i").does(TrapNullReference).needs(FeatureGC),
}
