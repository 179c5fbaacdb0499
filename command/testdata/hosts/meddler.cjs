// node meddler.cjs MODULE INTERFACE   is a seeded host for any module. It does all that a host may, and prints what it sees.
const { readFileSync } = require("node:fs");
const { crc32 } = require("node:zlib");

const { Module, Instance, Memory, Table, Global, Tag, Exception } = WebAssembly;
const described = JSON.parse(readFileSync(process.argv[3], "utf8"));
const memories = [], tables = [], globals = [], tags = [], functions = [];
let state = 1, depth = 0;

const below = (n) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % n;
const pick = (list) => list[below(list.length)];
const address = (item, n) => (item.wide ? BigInt(n) : n);
const show = (v) => (Array.isArray(v) ? v.map(show).join() : v === null || typeof v === "number" || typeof v === "bigint" ? String(v) : typeof v);

function invent(type) {
  const n = pick([0, 1, 2, -1, below(8), below(300), below(70000)]);
  return { i32: n, i64: BigInt(n), f32: n / 4, f64: n / 4, externref: pick([null, {}, "text"]), funcref: pick(functions)?.object ?? null }[type] ?? null;
}

function callIn() {
  const f = pick(functions);
  if (f) console.log(f.name, show(f.object(...f.types.map(invent))));
}

const deeds = [
  [memories, (m) => new Uint8Array(m.object.buffer).fill(below(256), (state = state + 1) % 200, below(300))],
  [memories, (m) => below(8) || m.object.grow(address(m, 1))],
  [globals, (g) => (g.object.value = invent(g.types[0]))],
  [tables, (t) => t.object.set(address(t, below(6)), below(4) ? t.object.get(address(t, below(6))) : invent(t.types[0]))],
  [tables, (t) => below(4) || t.object.grow(address(t, 1), null)],
];

function meddle() {
  const [items, deed] = pick(deeds);
  try {
    if (items.length > 0) deed(pick(items));
  } catch {
    // It was out of range, or may not change.
  }
}

function hostFunction(item) {
  return (...args) => {
    console.log(item.name, show(args));
    meddle();
    if (below(12) === 0) {
      const tag = pick(tags);
      throw tag && below(2) ? new Exception(tag.object, tag.types.map(invent)) : new Error("from the host");
    }
    try {
      if (depth++ < 2 && below(4) === 0) callIn();
    } finally {
      depth--;
    }
    return item.results.length === 1 ? invent(item.results[0]) : item.results.map(invent);
  };
}

const limits = (item) => ({ initial: address(item, item.min), maximum: item.max === null ? undefined : address(item, item.max), address: item.wide ? "i64" : "i32" });
const makers = [
  hostFunction,
  (item) => new Table({ ...limits(item), element: item.types[0].replace("funcref", "anyfunc") }, null),
  (item) => new Memory(limits(item)),
  (item) => new Global({ value: item.types[0], mutable: item.mutable }, item.types[0] === "i32" ? 0 : invent(item.types[0])),
  (item) => new Tag({ parameters: item.types }),
];
const byKind = [functions, tables, memories, globals, tags];

const imports = {};
for (const item of described.imports) {
  item.object = (imports[item.module] ??= {})[item.name] ??= makers[item.kind](item);
  if (item.kind !== 0) byKind[item.kind].push(item);
}
const { exports: exported } = new Instance(new Module(readFileSync(process.argv[2])), imports);
for (const item of described.exports) byKind[item.kind].push({ ...item, object: exported[item.name] });
for (let i = 0; i < 40; i++) {
  meddle();
  try {
    callIn();
  } catch (error) {
    console.log(error instanceof Error ? error.name : "exception");
  }
  console.log(memories.map((m) => crc32(new Uint8Array(m.object.buffer))).join());
}
