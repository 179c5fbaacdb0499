package wasm

// The control, call, exception and variable ops.
const (
	Unreachable Op = 1 + iota
	Nop
	Block
	Loop
	If
	Else
	End
	Br
	BrIf
	BrTable
	Return
	BrOnNull
	BrOnNonNull
	BrOnCast
	BrOnCastFail
	Call
	CallIndirect
	CallRef
	ReturnCall
	ReturnCallIndirect
	ReturnCallRef
	Throw
	ThrowRef
	TryTable
	Try
	CatchTag
	CatchAll
	Rethrow
	Delegate
	Drop
	Select
	SelectT
	LocalGet
	LocalSet
	LocalTee
	GlobalGet
	GlobalSet
	endOfControlOps
)

var controlOps = []opRow{
	def(Unreachable, 0x00, "unreachable").typed(">").does(TrapUnreachable),
	def(Nop, 0x01, "nop").typed(">"),
	def(Block, 0x02, "block").with(ImmBlock),
	def(Loop, 0x03, "loop").with(ImmBlock).does(MayNotReturn),
	def(If, 0x04, "if").with(ImmBlock),
	def(Else, 0x05, "else"),
	def(End, 0x0b, "end"),
	def(Br, 0x0c, "br").with(ImmLabel),
	def(BrIf, 0x0d, "br_if").with(ImmLabel),
	def(BrTable, 0x0e, "br_table").with(ImmLabelTable),
	def(Return, 0x0f, "return"),
	def(BrOnNull, 0xd5, "br_on_null").with(ImmLabel).needs(FeatureFunctionReferences),
	def(BrOnNonNull, 0xd6, "br_on_non_null").with(ImmLabel).needs(FeatureFunctionReferences),
	def(BrOnCast, 0xfb_018, "br_on_cast").with(ImmCastLabel).needs(FeatureGC),
	def(BrOnCastFail, 0xfb_019, "br_on_cast_fail").with(ImmCastLabel).needs(FeatureGC),
	def(Call, 0x10, "call").with(ImmFunc).does(AnyEffect),
	def(CallIndirect, 0x11, "call_indirect").with(ImmTypeTable).does(AnyEffect),
	def(CallRef, 0x14, "call_ref").with(ImmType).does(AnyEffect).needs(FeatureFunctionReferences),
	def(ReturnCall, 0x12, "return_call").with(ImmFunc).does(AnyEffect).needs(FeatureTailCall),
	def(ReturnCallIndirect, 0x13, "return_call_indirect").with(ImmTypeTable).does(AnyEffect).needs(FeatureTailCall),
	def(ReturnCallRef, 0x15, "return_call_ref").with(ImmType).does(AnyEffect).needs(FeatureTailCall | FeatureFunctionReferences),
	def(Throw, 0x08, "throw").with(ImmTag).does(Throws).needs(FeatureTags),
	def(ThrowRef, 0x0a, "throw_ref").typed("x>").does(Throws | TrapNullReference).needs(FeatureExceptions),
	def(TryTable, 0x1f, "try_table").with(ImmTryTable).needs(FeatureExceptions),
	def(Try, 0x06, "try").with(ImmBlock).needs(FeatureLegacyExceptions),
	def(CatchTag, 0x07, "catch").with(ImmTag).needs(FeatureLegacyExceptions),
	def(CatchAll, 0x19, "catch_all").needs(FeatureLegacyExceptions),
	def(Rethrow, 0x09, "rethrow").with(ImmLabel).does(Throws).needs(FeatureLegacyExceptions),
	def(Delegate, 0x18, "delegate").with(ImmLabel).needs(FeatureLegacyExceptions),
	def(Drop, 0x1a, "drop"),
	def(Select, 0x1b, "select"),
	def(SelectT, 0x1c, "select").with(ImmValType).needs(FeatureReferenceTypes),
	def(LocalGet, 0x20, "local.get").with(ImmLocal),
	def(LocalSet, 0x21, "local.set").with(ImmLocal),
	def(LocalTee, 0x22, "local.tee").with(ImmLocal),
	def(GlobalGet, 0x23, "global.get").with(ImmGlobal).does(ReadsGlobal),
	def(GlobalSet, 0x24, "global.set").with(ImmGlobal).does(WritesGlobal),
}
