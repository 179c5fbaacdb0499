// Runs scripts for node.go. Each line of input is a request, and each line of
// output holds a reply for every step of one request.

function instantiate(base64, imports) {
  const module = new WebAssembly.Module(Buffer.from(base64, "base64"));
  return new WebAssembly.Instance(module, imports).exports;
}

class HostObject {
  constructor(word) {
    this.word = word;
  }
}

class Run {
  instances = new Map();
  adapters = new Map();
  hostObjects = new Map();
  registered = Object.create(null);

  constructor(host) {
    this.host = this.registered.spectest = instantiate(host, {});
  }

  instantiate({ binary, adapter }, index) {
    const exports = instantiate(binary, this.registered);
    this.instances.set(index, exports);
    if (adapter) this.adapters.set(index, instantiate(adapter, { m: exports }));
  }

  register({ name, target }) {
    this.registered[name] = this.instances.get(target);
  }

  call({ name, target, args = [] }) {
    const wrapper = this.adapters.get(target)?.[name];
    if (!wrapper) throw new Error("no such instance or export");
    const returned = wrapper(...args.map((arg) => this.fromWire(arg)));
    if (returned === undefined) return [];
    return (Array.isArray(returned) ? returned : [returned]).map((value) => this.toWire(value));
  }

  fromWire({ class: kind, word }) {
    if (kind === undefined) return BigInt(word);
    if (kind === "null") return null;
    if (!this.hostObjects.has(word)) this.hostObjects.set(word, new HostObject(word));
    return this.hostObjects.get(word);
  }

  toWire(value) {
    if (typeof value === "bigint") return { word: String(BigInt.asUintN(64, value)) };
    if (value === null) return { class: "null" };
    if (typeof value === "function") return { class: "func" };
    if (typeof value === "number") return { class: "i31" };
    if (value instanceof HostObject) return { class: "host", word: value.word };
    return { class: this.host.is_array(value) ? "array" : "struct" };
  }

  reply(step, index) {
    try {
      return { results: step.do && this[step.do](step, index) };
    } catch (thrown) {
      return { error: thrown instanceof WebAssembly.Exception ? "uncaught exception" : String(thrown) };
    }
  }
}

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { host, steps } = JSON.parse(line);
    const run = new Run(host);
    console.log(JSON.stringify(steps.map((step, index) => run.reply(step, index))));
  });
