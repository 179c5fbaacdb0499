// Calls each export of two modules on edge values, and compares traps and memories.
const fs = require("node:fs");

const files = process.argv.slice(2).map((path) => fs.readFileSync(path));
if (!WebAssembly.validate(files[0])) {
  console.log("too old");
  process.exit();
}
const contents = Uint8Array.from({ length: 65536 }, (_, i) => (i % 251) + 1);
const [before, after] = files.map((bytes) => {
  const narrow = new WebAssembly.Memory({ initial: 1 });
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { env: { narrow } });
  return { exports, memories: [narrow, exports.wide].map((memory) => Buffer.from(memory.buffer)) };
});

function traps({ exports, memories }, name, args) {
  memories.forEach((memory) => memory.set(contents));
  try {
    exports[name](...args);
    return false;
  } catch (error) {
    if (!error.message.includes("out of bounds")) throw error;
    return true;
  }
}

const edges = [0n, 3n, 19n, 65536n - 19n, 65536n, 1n << 32n, -1n];
const names = Object.keys(before.exports).filter((name) => name !== "wide");
for (const name of names) {
  for (const args of edges.flatMap((a) => edges.flatMap((b) => edges.map((c) => [a, b, c])))) {
    if (traps(before, name, args) !== traps(after, name, args) || before.memories.some((m, i) => !m.equals(after.memories[i]))) {
      throw new Error(`${name}(${args}) differs`);
    }
  }
}
console.log(`${names.length} functions agree`);
