// Makes the WebAssembly API instantiate the copy in place of the module.
//
// The host gets a Module compiled from its own bytes, so it sees the imports and
// sections that it expects. One more section marks it, and goes with it to a worker.
/* global Journal, Refusal, saveJournals */
/* exported hook, saveBefore */

/**
 * What wopt has found out about the module.
 * @typedef {object} Plan
 * @property {string} mark The name of the section that marks it.
 * @property {number} size Of the module without its custom sections.
 * @property {string} journal The module name of the journal's imports.
 * @property {string[]} shadows Likewise, of each shadow's, in the portable copy.
 * @property {boolean} strings It imports string builtins.
 * @property {[string, string][]} state Its imports that can change, each once.
 * @property {string} folder Where Node finds the modules and puts the journals.
 * @property {Record<string, string>} modules For a browser, in base64.
 */

/** @typedef {{builtins?: string[], importedStringConstants?: string}} CompileOptions */

const HEADER = 8;
const TWO_MEMORIES = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 5, 5, 2, 0, 0, 0, 0);
const STRING_MODULE = "wasm:js-string";

/**
 * Returns the sections of a binary module, but for the custom ones.
 * @param {Uint8Array} bytes
 */
function sectionsOf(bytes) {
  const sections = [bytes.subarray(0, HEADER)];
  for (let at = HEADER; at < bytes.length; ) {
    const start = at;
    let size = 0;
    for (let scale = 1, more = 128; more && scale < 2 ** 35; scale *= 128) {
      size += (bytes[++at] & 127) * scale;
      more = bytes[at] & 128;
    }
    at += 1 + size;
    if (bytes[start] !== 0) sections.push(bytes.subarray(start, at));
  }
  return sections;
}

/**
 * Returns the bytes of a source if they are the module's.
 * @param {Plan} plan
 * @param {Platform} platform
 * @param {any} source
 */
function recognize(plan, platform, source) {
  if (!(source?.byteLength >= plan.size)) return undefined;
  const bytes = ArrayBuffer.isView(source) ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength) : new Uint8Array(source);
  const sections = sectionsOf(bytes);
  if (sections.reduce((size, section) => size + section.length, 0) !== plan.size) return undefined;
  const wanted = platform.load("module");
  let at = 0;
  for (const section of sections) {
    for (let i = 0; i < section.length; i++) if (section[i] !== wanted[at++]) return undefined;
  }
  return bytes;
}

/**
 * Returns a module's bytes with the mark, which holds the options that it was compiled with.
 * @param {Plan} plan
 * @param {Uint8Array} bytes
 * @param {CompileOptions} [options]
 */
function marked(plan, bytes, options) {
  const kept = { builtins: plan.strings ? ["js-string"] : undefined, importedStringConstants: options?.importedStringConstants };
  const text = String.fromCharCode(plan.mark.length) + plan.mark + encodeURI(JSON.stringify(kept));
  const section = [0, text.length | 128, text.length >> 7, ...Array.from(text, (c) => c.charCodeAt(0))];
  const out = new Uint8Array(bytes.length + section.length);
  out.set(bytes);
  out.set(section, bytes.length);
  return out;
}

/**
 * Changes one realm's WebAssembly object.
 * @param {any} api
 * @param {Plan} plan
 * @param {Platform} platform
 */
function hook(api, plan, platform) {
  const { Module, Instance, validate, compile, instantiate, compileStreaming } = api;
  /** @type {Map<string, unknown>} */
  const copies = new Map();
  /** @type {unknown} */
  let shadow;
  const variant = () => (validate(TWO_MEMORIES) ? "fast" : "portable");

  /**
   * Returns the options of a marked module, as JSON.
   * @param {unknown} module
   */
  function markOf(module) {
    if (Object.prototype.toString.call(module) !== "[object WebAssembly.Module]") return undefined;
    const [mark] = Module.customSections(module, plan.mark);
    return mark && decodeURI(String.fromCharCode(...new Uint8Array(mark)));
  }

  /**
   * A page may compile a large module only in the background, so the copy is compiled when the module is.
   * @template T
   * @param {T} module
   */
  async function withCopy(module) {
    const options = markOf(module);
    if (options && !copies.has(options)) {
      // If this fails, standIn says why.
      await compile(platform.load(variant()), JSON.parse(options)).then((/** @type {unknown} */ copy) => copies.set(options, copy), () => {});
    }
    return module;
  }

  /**
   * Returns the module and the imports to instantiate in place of those given.
   * @param {unknown} module
   * @param {any} imports
   */
  function standIn(module, imports) {
    const options = markOf(module);
    if (!options) return [module, imports];
    const journal = new Journal(platform, plan.strings);
    /** @type {Record<PropertyKey, unknown>} */
    const added = Object.create(null);
    try {
      if (!copies.has(options)) copies.set(options, new Module(platform.load(variant()), JSON.parse(options)));
      for (const name of variant() === "portable" ? plan.shadows : []) {
        added[name] = new Instance((shadow ??= new Module(platform.load("shadow")))).exports;
      }
    } catch (error) {
      journal.refuse(Refusal.hostError, String(error));
      return [module, imports];
    }
    added[plan.journal] = journal.imports();
    const copy = copies.get(options);
    if (plan.strings && Module.imports(copy).some((/** @type {{module: string}} */ i) => i.module === STRING_MODULE)) journal.refuse(Refusal.noBuiltins);
    const state = plan.state.map(([from, name]) => imports?.[from]?.[name]).filter(Boolean);
    if (new Set(state).size < state.length) journal.refuse(Refusal.aliasedImports);
    return [copy, new Proxy(added, { get: (_, name) => added[name] ?? imports?.[name] })];
  }

  /**
   * @param {unknown} source
   * @param {CompileOptions} [options]
   */
  function mark(source, options) {
    const bytes = recognize(plan, platform, source);
    return bytes ? marked(plan, bytes, options) : source;
  }

  /** @param {any} module @param {unknown} imports */
  const both = async (module, imports) => ({ module, instance: await api.instantiate(module, imports) });

  api.Module = new Proxy(Module, {
    construct: (_, [source, options], target) => Reflect.construct(Module, [mark(source, options), options], target),
  });
  api.Instance = new Proxy(Instance, {
    construct: (_, [module, imports], target) => Reflect.construct(Instance, standIn(module, imports), target),
  });
  api.compile = (/** @type {unknown} */ source, /** @type {CompileOptions} */ options) => {
    const bytes = mark(source, options);
    return bytes === source ? compile(source, options) : compile(bytes, options).then(withCopy);
  };
  api.instantiate = (/** @type {unknown} */ source, /** @type {unknown} */ imports, /** @type {CompileOptions} */ options) => {
    if (markOf(source)) return withCopy(source).then((module) => instantiate(...standIn(module, imports)));
    const bytes = mark(source, options);
    return bytes === source ? instantiate(source, imports, options) : compile(bytes, options).then((/** @type {unknown} */ module) => both(module, imports));
  };
  if (!compileStreaming) return;
  api.compileStreaming = async (/** @type {any} */ source, /** @type {CompileOptions} */ options) => {
    const response = await source;
    const bytes = response?.ok && !response.bodyUsed && recognize(plan, platform, await response.clone().arrayBuffer());
    return withCopy(await compileStreaming(bytes ? new Response(marked(plan, bytes, options), response) : response, options));
  };
  api.instantiateStreaming = async (/** @type {unknown} */ source, /** @type {unknown} */ imports, /** @type {CompileOptions} */ options) =>
    both(await api.compileStreaming(source, options), imports);
}

/**
 * Saves the journals whenever a method is called after which this thread may be ended.
 * @param {any} owner
 * @param {string} name
 */
function saveBefore(owner, name) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply(method, self, args) {
      saveJournals();
      return Reflect.apply(method, self, args);
    },
  });
}
