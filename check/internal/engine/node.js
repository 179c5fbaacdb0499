// Runs one module as node.go asks. The module gets only the imports below.
//
// A request is a kind, a count of numbers, a length, the numbers and the bytes.
// A reply is a kind, a length and the bytes. If the guest has run, the windows and
// the size of the first memory follow. WRITE, LEND and FORGET get no reply.
const fs = require("fs");

const [COMPILE, INSTANTIATE, CALL, SIZE, READ, WRITE, RESUME, ABORT, LEND, FORGET, HASH] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
const [DONE, FAILED, HOST, ABORTED] = [0, 1, 2, 3];
const WITH_WINDOWS = 0x80;
// The ranges of ids, as in engine.go.
const [GUEST_OBJECTS, HOST_OBJECTS, STRINGS, SMALL_INTEGERS, LENT_STRINGS] = [1n << 32n, 1n << 60n, 2n << 60n, 3n << 60n, 4n << 60n];
const CODE_ENTER = -2; // as in package harness

// Before version 25, Node has these only on request.
const version = parseInt(process.versions.node);
if (version >= 22 && version < 25) {
  for (const feature of ["exnref", "imported-strings"]) require("v8").setFlagsFromString("--experimental-wasm-" + feature);
}

// Calling it traps. Unlike a thrown value, a trap passes the guest's handlers.
const trap = new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.of(
  0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0, 7, 5, 1, 1, 102, 0, 0, 10, 5, 1, 3, 0, 0, 11,
))).exports.f;

let compiled, exported, windows;
let aborted = false;

let objectIDs, nextID; // of the guest's objects
const objects = new Map(); // by id: those, and the strings that are lent
let unshown = []; // the objects that the host has not been told of
let lastLent = LENT_STRINGS;

class HostObject {
  constructor(id) {
    this.id = id;
  }
}

let input = Buffer.allocUnsafeSlow(1 << 16), inputStart = 0, inputEnd = 0;

// Returns bytes that are good until the next call.
function read(length) {
  if (inputStart + length > input.length) {
    const old = input;
    if (length > input.length) input = Buffer.allocUnsafeSlow(length);
    [inputStart, inputEnd] = [0, old.copy(input, 0, inputStart, inputEnd)];
  }
  while (inputEnd - inputStart < length) {
    const got = fs.readSync(0, input, inputEnd, input.length - inputEnd);
    if (got === 0) process.exit(0);
    inputEnd += got;
  }
  return input.subarray(inputStart, (inputStart += length));
}

function reply(kind, bytes = Buffer.alloc(0), guestRan = false) {
  unshown = [];
  const parts = [Buffer.allocUnsafe(5), bytes];
  if (guestRan) {
    const first = memory(0);
    for (let i = 0; i < windows.length; i += 2) parts.push(new Uint8Array(first, windows[i], windows[i + 1]));
    parts.push(number(first.byteLength));
  }
  const message = Buffer.concat(parts);
  message[0] = guestRan ? kind | WITH_WINDOWS : kind;
  message.writeUInt32LE(message.length - 5, 1);
  for (let at = 0; at < message.length; ) at += fs.writeSync(1, message, at);
}

function hashOf(text) {
  let low = 0x811c9dc5, high = text.length;
  for (let i = 0; i < text.length; i++) {
    low = Math.imul(low ^ text.charCodeAt(i), 0x01000193);
    high = Math.imul(high ^ (high >>> 15) ^ low, 0x85ebca6b);
  }
  return (BigInt(high >>> 4) << 32n) | BigInt(low >>> 0);
}

// Returns 64 bits for the bytes at each address. Zeros hash to zero.
function hashesOf(words, addresses, length) {
  const hashes = Buffer.allocUnsafe(2 * addresses.length);
  for (let i = 0; i < addresses.length; i += 4) {
    let low = 0, high = 0;
    for (let at = addresses.readUInt32LE(i) >>> 2, end = at + (length >>> 2); at < end; at++) {
      low = Math.imul(low ^ (low >>> 15) ^ words[at], 0x9e3779b1);
      high = (Math.imul(high ^ (high >>> 13), 0x85ebca6b) + low) | 0;
    }
    hashes.writeInt32LE(low, 2 * i);
    hashes.writeInt32LE(high, 2 * i + 4);
  }
  return hashes;
}

function number(value) {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32LE(value >>> 0);
  return bytes;
}

// Fails with a stack overflow unless there is room to finish an exchange.
function reserveStack(frames) {
  return frames === 0 ? 0 : 1 + reserveStack(frames - 1);
}

const host = {
  call(code) {
    try {
      reserveStack(1000);
    } catch {
      aborted = "RangeError: Maximum call stack size exceeded";
      trap();
    }
    // Only one side may be watched as it enters a function, so what that shows must not keep its number.
    for (const object of code <= CODE_ENTER ? unshown : []) {
      objects.delete(--nextID);
      objectIDs.delete(object);
    }
    reply(HOST, number(code), true);
    const answer = serve();
    if (answer === undefined) {
      aborted = true;
      trap();
    }
    return answer;
  },
  funcID: (f) => (f === null ? 0n : BigInt(f.name) + 1n),
  object(id) {
    if (id < GUEST_OBJECTS) return id <= 0n ? null : Number(id);
    if (id < HOST_OBJECTS) return objects.get(id) ?? null;
    if (id < STRINGS) return new HostObject(id);
    if (id < SMALL_INTEGERS) return String(id);
    if (id < LENT_STRINGS) return Number(BigInt.asIntN(32, id));
    const text = objects.get(id) ?? null;
    objects.delete(id);
    return text;
  },
  objectID(object) {
    if (object === null) return 0n;
    // An i31 of zero must not read as null.
    if (typeof object === "number") return BigInt(object >>> 0 || 1 << 31 >>> 0);
    if (typeof object === "string") return STRINGS | hashOf(object);
    if (object instanceof HostObject) return object.id;
    if (!objectIDs.has(object)) {
      objectIDs.set(object, nextID++);
      unshown.push(object);
    }
    objects.set(objectIDs.get(object), object);
    return objectIDs.get(object);
  },
};

const memory = (index) => exported["memory." + index].buffer;

function perform(kind, numbers, bytes) {
  switch (kind) {
    case COMPILE:
      windows = numbers;
      compiled = new WebAssembly.Module(bytes, { builtins: ["js-string"] });
      return undefined;
    case INSTANTIATE: {
      const imported = Array.from({ length: bytes.length / 8 }, (_, i) => host.object(bytes.readBigUInt64LE(8 * i)));
      objects.clear();
      [objectIDs, nextID] = [new WeakMap(), GUEST_OBJECTS];
      exported = new WebAssembly.Instance(compiled, { host, objects: imported }).exports;
      return undefined;
    }
    case CALL:
      return number(exported[bytes.toString()](...numbers));
    case SIZE:
      return number(memory(numbers[0]).byteLength);
    case READ:
      return new Uint8Array(memory(numbers[0]), numbers[1], numbers[2]);
    case HASH:
      return hashesOf(new Int32Array(memory(numbers[0])), bytes, numbers[1]);
  }
}

// Answers requests until one resumes the guest with a value, or aborts it.
function serve() {
  for (;;) {
    const head = read(6);
    const kind = head[0], count = head[1];
    const rest = read(4 * count + head.readUInt32LE(2));
    const numbers = [];
    for (let i = 0; i < count; i++) numbers.push(rest.readUInt32LE(4 * i));
    const bytes = rest.subarray(4 * count);
    if (kind === RESUME || kind === ABORT) return numbers[0];
    if (kind === WRITE) new Uint8Array(memory(numbers[0])).set(bytes, numbers[1]);
    if (kind === LEND) objects.set(++lastLent, bytes.toString("utf16le"));
    if (kind === FORGET) objects.delete(bytes.readBigUInt64LE());
    if (kind === WRITE || kind === LEND || kind === FORGET) continue;
    try {
      reply(DONE, perform(kind, numbers, bytes), kind === CALL || kind === INSTANTIATE);
    } catch (error) {
      reply(aborted === true ? ABORTED : FAILED, Buffer.from(String(aborted || error)), kind === CALL);
      aborted = false;
    }
  }
}

serve();
