// node workload.mjs NAME FILE   uses an npm package as its users do, with FILE as its module, and prints the results.
// With "race SECONDS" after those, it is a side of a race; see race.go.
// workloads.go lists the packages, and puts this file beside them.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const require = createRequire(import.meta.url);
const [name, file, length, seconds] = process.argv.slice(2);
const bytes = readFileSync(file);

/** @param {string} specifier */
const load = (specifier) => import(pathToFileURL(require.resolve(specifier)).href);

// The packages have no types where this file is checked.
/** @type {(specifier: string) => any} */
const use = require;

/** @param {string | ArrayBuffer | Uint8Array | Uint8ClampedArray} data */
const digest = (data) => createHash("sha256").update(data instanceof ArrayBuffer ? new Uint8Array(data) : data).digest("hex").slice(0, 16);

/** @param {number} count @param {(i: number) => string} line */
const lines = (count, line) => Array.from({ length: count }, (_, i) => line(i)).join("\n");

/** @param {() => unknown} action */
async function printFailure(action) {
  try {
    console.log(await action());
  } catch (error) {
    console.log("failed:", /** @type {Error} */ (error).message ?? error);
  }
}

/** @param {number} width @param {number} height */
function picture(width, height) {
  const data = new Uint8ClampedArray(4 * width * height);
  for (let i = 0; i < width * height; i++) {
    const [x, y] = [i % width, Math.floor(i / width)];
    data.set([x + y, (x * y) >> 3, 128 + 100 * Math.sin(x / 7) * Math.cos(y / 5), 255], 4 * i);
  }
  return { data, width, height };
}

const javascript = lines(120, (i) => `async function f${i}(a, { b = ${i} }) { for (const x of a) if (/^\\d+$/.test(x)) await g(\`v\${x}\`, b); return [a, "s${i}"] } // ${i}`);

/** @param {Uint8Array} main @param {Uint8Array} grammar */
async function parseJavaScript(main, grammar) {
  const { Parser, Language, Query } = use("@vscode/tree-sitter-wasm");
  await Parser.init({ wasmBinary: main });
  const language = await Language.load(grammar);
  const parser = new Parser().setLanguage(language);
  const tree = parser.parse(javascript);
  console.log(digest(tree.rootNode.toString()), tree.rootNode.descendantCount);
  const captures = new Query(language, "(function_declaration name: (identifier) @name) (regex) @regex").captures(tree.rootNode);
  console.log(captures.length, digest(captures.map((/** @type {any} */ c) => `${c.name} ${c.node.text} ${c.node.startIndex}`).join()));
  console.log(parser.parse("let x = (1 + ; class { y").rootNode.toString());
}

/** @param {string} name */
const treeSitterFile = (name) => readFileSync(require.resolve(`@vscode/tree-sitter-wasm/wasm/${name}.wasm`));

/** @type {Record<string, () => Promise<void>>} */
const workloads = {
  async sqljs() {
    const { Database } = await use("sql.js")({ wasmBinary: bytes });
    const db = new Database();
    db.create_function("shout", (/** @type {string} */ s) => s.toUpperCase());
    db.run("create table t (id integer primary key, name text, score real); create index by_name on t (name); begin");
    const insert = db.prepare("insert into t (name, score) values (?, ?)");
    for (let i = 0; i < 2000; i++) insert.run([`name ${(i * 7919) % 300}`, i / 8]);
    insert.free();
    db.run("commit; update t set score = score * 1.5 where id % 3 = 0; delete from t where id % 17 = 0");
    for (const query of [
      "select shout(name), count(*), avg(score) from t group by name order by 3 desc limit 5",
      "select a.id, b.name from t a join t b on a.id = b.id * 40 where b.name like 'name 1%' order by 1",
      "with recursive n(i) as (select 1 union all select i + 1 from n where i < 20) select json_group_array(i * i), printf('%.3f', sum(i) / 7.0) from n",
    ]) console.log(JSON.stringify(db.exec(query)));
    await printFailure(() => db.exec("select nothing from nowhere"));
    console.log(digest(db.export()));
  },

  async oniguruma() {
    const { loadWASM, OnigScanner, OnigString } = use("vscode-oniguruma");
    await loadWASM(bytes);
    const scanner = new OnigScanner(["\\b(async|function|for|if|return)\\b", "(?<!\\w)\\d+", '"(?:[^"\\\\]|\\\\.)*"', "//.*$", "(?i)([a-zé]\\w*)(?=\\()"]);
    const found = [];
    for (const line of `${javascript}\nÉcole("naïve")`.split("\n")) {
      const text = new OnigString(line);
      for (let match, at = 0; (match = scanner.findNextMatchSync(text, at)); at = Math.max(at + 1, match.captureIndices[0].end)) found.push(match);
      text.dispose();
    }
    console.log(found.length, digest(JSON.stringify(found)));
    await printFailure(() => new OnigScanner(["(unclosed"]).findNextMatchSync("x", 0));
  },

  async mozjpeg() {
    const { default: encode, init } = await load("@jsquash/jpeg/encode.js");
    await init(await WebAssembly.compile(bytes));
    for (const options of [{}, { quality: 30, progressive: false }, { quality: 90, chroma_subsample: 1, auto_subsample: false }]) {
      console.log(digest(await encode(picture(128, 96), options)));
    }
  },

  async "squoosh-png"() {
    const [encoder, decoder] = [await load("@jsquash/png/encode.js"), await load("@jsquash/png/decode.js")];
    await Promise.all([encoder.init(bytes), decoder.init(bytes)]);
    const png = await encoder.default(picture(320, 240));
    const { width, height, data } = await decoder.decode(png);
    console.log(digest(png), width, height, digest(data));
    await printFailure(() => decoder.decode(png.slice(0, 100)));
  },

  async "dprint-toml"() {
    const formatter = (await load("@dprint/formatter")).createFromBuffer(bytes);
    formatter.setConfig({ lineWidth: 50 }, {});
    const fileText = lines(100, (i) => `[package${i} ]  # number ${i}\nname="p${i}"\nlist = [ 1,2 ,${i}, "a rather long string", 3.5e2 ,true]\nt={a=1,b='x'}`);
    console.log(digest(formatter.formatText({ filePath: "Cargo.toml", fileText })));
    await printFailure(() => formatter.formatText({ filePath: "a.toml", fileText: "a = [1,\n[b" }));
  },

  async "sh-syntax"() {
    const process = (await load("sh-syntax")).getProcessor(() => bytes);
    const script = lines(30, (i) => `for f in *.${i};do if [[ -n "$f" ]]; then echo "\${f%.*}" $((${i}+1))|cat >>out;fi;done # ${i}`);
    console.log(digest(await process(script, { print: true })));
    console.log(digest(JSON.stringify(await process(script))));
    await printFailure(() => process("if then (", { print: true }));
  },

  // The first links a side module, and the second is that side module.
  "tree-sitter": () => parseJavaScript(bytes, treeSitterFile("tree-sitter-javascript")),
  grammar: () => parseJavaScript(treeSitterFile("tree-sitter"), bytes),

  async resvg() {
    const { initWasm, Resvg } = use("@resvg/resvg-wasm");
    await initWasm(bytes);
    const shapes = lines(12, (i) => `<path d="M${10 * i} 5 Q60 ${12 * i} 110 90 T20 ${9 * i}z" fill="url(#g)" stroke="#${i % 10}38" stroke-dasharray="4 2" opacity=".6"/>`);
    const svg = new Resvg(`<svg xmlns="http://www.w3.org/2000/svg" width="128" height="96">
      <linearGradient id="g"><stop stop-color="red"/><stop offset="1" stop-color="teal"/></linearGradient>
      <filter id="f"><feGaussianBlur stdDeviation="2"/></filter>${shapes}<circle cx="40" cy="40" r="20" filter="url(#f)"/></svg>`);
    console.log(digest(svg.render().asPng()), digest(svg.toString()), svg.getBBox().width);
    await printFailure(() => new Resvg("<svg"));
  },

  // Errors and coroutines use longjmp, and each function of the host's uses addFunction.
  async lua() {
    const lua = await new (use("wasmoon").LuaFactory)(file).createEngine();
    lua.global.set("twice", (/** @type {(n: number) => number} */ f, /** @type {number} */ n) => f(f(n)));
    lua.global.set("refuse", () => { throw new Error("from the host"); });
    console.log(await lua.doString(`
      local out, squares = {}, coroutine.wrap(function() for i = 1, 200 do coroutine.yield(i * i) end end)
      for i = 1, 200 do
        local ok, why = pcall(function() if i % 3 == 0 then error({code = i}) end return squares() end)
        out[#out + 1] = ok and string.format("%d:%5.2f", twice(function(n) return n + i end, why), i / 7) or tostring(why.code)
      end
      table.sort(out)
      return table.concat(out, " "):gsub("%d%d%d+", string.reverse):sub(1, 600) .. tostring(pcall(refuse))`));
    await printFailure(async () => (await lua.doString("return nil + 1")));
    lua.global.close();
  },

  // Asyncify unwinds and rewinds around each function of the host's that waits.
  async quickjs() {
    const { newQuickJSAsyncWASMModule, newVariant, RELEASE_ASYNC } = use("quickjs-emscripten");
    const vm = (await newQuickJSAsyncWASMModule(newVariant(RELEASE_ASYNC, { wasmBinary: bytes }))).newContext();
    vm.setProp(vm.global, "fetchName", vm.newAsyncifiedFunction("fetchName", async (/** @type {unknown} */ id) => {
      await new Promise(setImmediate);
      return vm.newString(`user ${vm.getNumber(id)}`);
    }));
    const result = await vm.evalCodeAsync(`
      const names = new Map();
      for (let i = 0; i < 50; i++) names.set(fetchName(i * 3), Math.sqrt(i).toFixed(3));
      try { null.x } catch (e) { names.set(e.name, 2n ** 80n + "") }
      JSON.stringify([...names].sort()).replace(/user (\\d+)/g, "$1")`);
    console.log(vm.getString(vm.unwrapResult(result)));
  },

  // Go's glue, in a process that the package starts. It loads its own copy of the module.
  async esbuild() {
    const { transform } = use("esbuild-wasm");
    console.log(digest((await transform(javascript, { minify: true, target: "es2016" })).code));
    await printFailure(() => transform("let x = (1 + ;"));
  },

  // PostgreSQL: errors use longjmp, and PL/pgSQL is a side module.
  async pglite() {
    const db = await use("@electric-sql/pglite").PGlite.create({ pgliteWasmModule: await WebAssembly.compile(bytes) });
    await db.exec(`create table t as select i, md5(i::text) as name from generate_series(1, 500) i; create index on t (name);
      create function twice(n int) returns int language plpgsql as 'begin return 2 * n; end'`);
    console.log(JSON.stringify((await db.query("select twice(i), name from t where name like 'a%' order by name limit 5")).rows));
    await printFailure(() => db.query("select nothing from nowhere"));
    await db.close();
  },

  // As many calls as a third argument says, with a write of the host's before each.
  async calls() {
    const { loadWASM, OnigScanner, OnigString } = use("vscode-oniguruma");
    await loadWASM(bytes);
    const scanner = new OnigScanner(["7\\d"]);
    let found = 0;
    for (let i = 0; i < Number(length); i++) {
      const text = new OnigString(String(i));
      if (scanner.findNextMatchSync(text, 0)) found++;
      text.dispose();
    }
    console.log(found);
  },
};

// The first run compiles the module, and prints what the others must.
async function race() {
  const alive = setInterval(() => {}, 10); // Node would not wait for an eager compilation
  const print = console.log;
  let printed = "";
  console.log = (...words) => { printed += words.join(); };
  await workloads[name]();
  const want = printed;
  print("ready");
  await once(process.stdin.resume(), "end");
  const before = process.threadCpuUsage();
  let runs = 0;
  for (const end = performance.now() + Number(seconds) * 1000; runs === 0 || performance.now() < end; runs++) {
    printed = "";
    await workloads[name]();
    if (printed !== want) throw new Error(`run ${runs + 2} printed something else`);
  }
  const { user, system } = process.threadCpuUsage(before);
  print((user + system) / 1e6 / runs);
  clearInterval(alive);
}

await (length === "race" ? race() : workloads[name]());
