// Package gen makes small valid modules from a seed, for fuzzing.
//
// The modules are meant to show an optimizer's faults. They hold the shapes
// that passes look for, and near misses of them. Most of what they compute
// reaches a result, an exported global or the host; traps are rare, and nearly
// every call ends within some thousands of instructions. Each module uses its
// own random subset of features and constructs, which finds more than using
// everything everywhere.
package gen

import (
	"math/rand/v2"

	"wopt/wasm"
)

// Runnable holds the features that wazero can run.
const Runnable = wasm.AllFeatures &^ (wasm.FeatureGC | wasm.FeatureMemory64 | wasm.FeatureMultiMemory |
	wasm.FeatureRelaxedSIMD | wasm.FeatureWideArithmetic)

// Module returns the module for a seed. It uses no feature outside allowed.
func Module(seed uint64, allowed wasm.Features) *wasm.Module { return generate(seed, allowed, false) }

// Objects returns a module in the manner of a compiler of a GC language: most of its code works on objects.
func Objects(seed uint64) *wasm.Module {
	return generate(seed, wasm.AllFeatures&^(wasm.FeatureWideArithmetic|wasm.FeatureRelaxedSIMD|wasm.FeatureThreads|wasm.FeatureMemory64|wasm.FeatureMultiMemory), true)
}

func generate(seed uint64, allowed wasm.Features, objects bool) *wasm.Module {
	g := &generator{m: &wasm.Module{}, dice: newDice(seed), noise: newDice(^seed)}
	if objects {
		g.features = wasm.FeatureGC | wasm.FeatureFunctionReferences | wasm.FeatureReferenceTypes | wasm.FeatureBulkMemory | wasm.FeatureMultiValue
	}
	g.chooseStyle(allowed)
	if objects {
		g.favourObjects()
	}
	g.declareItems()
	g.declareFuncs()
	g.declareObjects()
	g.fillTables()
	for i := range g.funcs {
		g.define(wasm.FuncIdx(i))
	}
	g.export()
	g.m.Elems = append(g.m.Elems, g.arrayElems...)
	g.addDispatchTable()
	g.m.DeclareFuncRefs()
	return g.m
}

// generator holds the module being made, and the function being written.
type generator struct {
	dice
	noise   dice // decides where a replay differs from its original
	varying bool

	m        *wasm.Module
	features wasm.Features
	types    []wasm.ValType // of variables; i32 is listed several times
	funcs    []funcPlan
	items

	statements    menu[func(*generator)]
	values        menu[func(*generator, wasm.ValType)]
	numbers       [3]int64 // this module's favourite constants
	snippets      []uint64 // seeds of code that recurs across functions
	named, hinted bool
	rashness      int // how often, in percent, an op that can trap goes unguarded

	*body
}

// featureOdds gives the percentage of modules that may use each feature.
var featureOdds = []struct {
	feature wasm.Features
	percent int
	needs   wasm.Features
}{
	{wasm.FeatureSignExt, 80, 0},
	{wasm.FeatureMutableGlobals, 90, 0},
	{wasm.FeatureSatConversion, 70, 0},
	{wasm.FeatureBulkMemory, 60, 0},
	{wasm.FeatureMultiValue, 55, 0},
	{wasm.FeatureReferenceTypes, 45, wasm.FeatureBulkMemory},
	{wasm.FeatureSIMD, 18, 0},
	{wasm.FeatureRelaxedSIMD, 30, wasm.FeatureSIMD},
	{wasm.FeatureThreads, 8, 0},
	{wasm.FeatureTailCall, 30, 0},
	{wasm.FeatureExtendedConst, 15, 0},
	{wasm.FeatureLegacyExceptions | wasm.FeatureTags, 16, 0},
	{wasm.FeatureExceptions | wasm.FeatureTags, 65, wasm.FeatureMultiValue | wasm.FeatureReferenceTypes},
	{wasm.FeatureFunctionReferences, 50, wasm.FeatureReferenceTypes},
	{wasm.FeatureGC, 100, wasm.FeatureFunctionReferences},
	{wasm.FeatureMemory64, 30, 0},
	{wasm.FeatureMultiMemory, 30, 0},
	{wasm.FeatureWideArithmetic, 40, wasm.FeatureMultiValue},
}

func (g *generator) chooseStyle(allowed wasm.Features) {
	for _, odds := range featureOdds {
		if g.chance(odds.percent) && g.has(odds.needs) {
			g.features |= odds.feature & allowed
		}
	}
	if g.has(wasm.FeatureLegacyExceptions) {
		g.features &^= wasm.FeatureExceptions // engines refuse a module with both
	}
	g.types = []wasm.ValType{wasm.I32, wasm.I32, wasm.I32}
	g.maybeType(65, wasm.I64, wasm.I64)
	g.maybeType(22, wasm.F32)
	g.maybeType(22, wasm.F64)
	if g.has(wasm.FeatureSIMD) {
		g.maybeType(100, wasm.V128, wasm.V128, wasm.V128)
	}
	if g.has(wasm.FeatureReferenceTypes) {
		g.maybeType(40, wasm.FuncRef)
		g.maybeType(20, wasm.ExternRef)
	}
	g.statements = swarm(g, statementKinds)
	g.values = swarm(g, valueKinds)
	g.named, g.hinted = g.chance(10), g.chance(10)
	g.rashness = pick(g.dice, 0, 0, 2, 5, 15)
	for i := range g.numbers {
		g.numbers[i] = g.freshInt(pick(g.dice, 32, 32, 64))
	}
	g.snippets = []uint64{g.Uint64(), g.Uint64()}[:g.between(1, 2)]
}

// favourObjects makes the kinds that need GC as likely as all others together, and traps rarer.
func (g *generator) favourObjects() {
	for others := len(g.statements); len(g.statements) < 2*others; {
		g.statements = append(g.statements, (*generator).heapWrite, (*generator).showField, (*generator).callVirtual,
			(*generator).callVirtual, (*generator).temporary, (*generator).aliases, (*generator).boxes, (*generator).typeSwitch)
	}
	for range len(g.values) / 2 {
		g.values = append(g.values, (*generator).heapRead)
	}
	g.rashness = pick(g.dice, 0, 0, 0, 1, 3)
}

func (g *generator) maybeType(percent int, types ...wasm.ValType) {
	if g.chance(percent) {
		g.types = append(g.types, types...)
	}
}

func (g *generator) has(f wasm.Features) bool { return g.features.Has(f) }

func (g *generator) anyType() wasm.ValType { return pick(g.dice, g.types...) }

// someTypes returns between low and high types.
func (g *generator) someTypes(low, high int) []wasm.ValType {
	types := make([]wasm.ValType, g.between(low, high))
	for i := range types {
		types[i] = g.anyType()
	}
	return types
}

// resultTypes returns at least low types that a function or a block can yield.
func (g *generator) resultTypes(low int) []wasm.ValType {
	if g.has(wasm.FeatureMultiValue) && g.chance(30) {
		return g.someTypes(2, 3)
	}
	return g.someTypes(low, 1)
}

// dice is a source of choices.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0x77617374))} }

func (d dice) chance(percent int) bool   { return d.IntN(100) < percent }
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

// kind is one thing that a menu offers.
type kind[T any] struct {
	weight int
	write  T
	needs  wasm.Features
}

// menu lists each kind as often as its weight.
type menu[T any] []T

// swarm returns a menu in which some kinds are left out and some favoured. The
// first kind always stays.
func swarm[T any](g *generator, kinds []kind[T]) menu[T] {
	var m menu[T]
	for i, k := range kinds {
		factor := pick(g.dice, 0, 0, 1, 1, 1, 1, 2, 5)
		if i == 0 {
			factor = max(factor, 1)
		}
		if g.has(k.needs) {
			for range k.weight * factor {
				m = append(m, k.write)
			}
		}
	}
	return m
}

// replay writes code with the choices that a seed gives, so that the same seed
// gives much the same code again. If varied, a few of its leaves differ.
func (g *generator) replay(seed uint64, varied bool, budget int, write func()) {
	outerDice, outerVarying, outerBudget, outerNumbers := g.dice, g.varying, g.budget, g.numbers
	defer func() { g.numbers = outerNumbers }()
	if varied { // a constant that differs in the same way wherever it recurs
		g.numbers[0] += int64(g.noise.IntN(50))
	}
	g.dice, g.varying, g.budget = newDice(seed), varied || g.varying, budget
	write()
	g.dice, g.varying, g.budget = outerDice, outerVarying, outerBudget-(budget-g.budget)
}

// vary returns choose's choice. In a varied replay it sometimes chooses again,
// without disturbing the choices that follow.
func vary[T any](g *generator, percent int, choose func() T) T {
	choice := choose()
	if g.varying && g.noise.chance(percent) {
		g.dice, g.noise = g.noise, g.dice
		choice = choose()
		g.dice, g.noise = g.noise, g.dice
	}
	return choice
}
