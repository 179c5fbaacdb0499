// Runs one module as node.go asks. The module gets only the imports below.
//
// A request is a kind, a count of numbers, a length, the numbers and the bytes.
// A reply is a kind, a length and the bytes. Writes get no reply.
const fs = require("fs");

const [COMPILE, INSTANTIATE, CALL, SIZE, READ, WRITE, RESUME, ABORT] = [0, 1, 2, 3, 4, 5, 6, 7];
const [DONE, FAILED, HOST, ABORTED] = [0, 1, 2, 3];
const FIRST_OBJECT = 1n << 32n;
const CODE_ENTER = -2; // as in package harness

// Calling it traps. Unlike a thrown value, a trap passes the guest's handlers.
const trap = new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.of(
  0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0, 7, 5, 1, 1, 102, 0, 0, 10, 5, 1, 3, 0, 0, 11,
))).exports.f;

let compiled, exported, objectIDs;
let objects = [];
let aborted = false;
let shown = 0; // how many of the objects the host has been shown

function transfer(move, fd, buffer) {
  for (let at = 0; at < buffer.length; ) {
    const moved = move(fd, buffer, at, buffer.length - at);
    if (moved === 0) process.exit(0);
    at += moved;
  }
  return buffer;
}

const read = (length) => transfer(fs.readSync, 0, Buffer.allocUnsafe(length));

function reply(kind, bytes = Buffer.alloc(0)) {
  shown = objects.length;
  const head = Buffer.of(kind, 0, 0, 0, 0);
  head.writeUInt32LE(bytes.length, 1);
  transfer(fs.writeSync, 1, Buffer.concat([head, bytes]));
}

function number(value) {
  const bytes = Buffer.alloc(4);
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
    if (code <= CODE_ENTER) for (const object of objects.splice(shown)) objectIDs.delete(object);
    reply(HOST, number(code));
    const answer = serve();
    if (answer === undefined) {
      aborted = true;
      trap();
    }
    return answer;
  },
  funcID: (f) => (f === null ? 0n : BigInt(f.name) + 1n),
  object(id) {
    if (id >= FIRST_OBJECT) return objects[Number(id - FIRST_OBJECT)] ?? null;
    return id === 0n ? null : Number(id);
  },
  objectID(object) {
    if (object === null) return 0n;
    // An i31 of zero must not read as null.
    if (typeof object === "number") return BigInt(object >>> 0 || 1 << 31 >>> 0);
    if (!objectIDs.has(object)) objectIDs.set(object, FIRST_OBJECT + BigInt(objects.push(object) - 1));
    return objectIDs.get(object);
  },
};

const memory = (index) => exported["memory." + index].buffer;

function perform(kind, numbers, bytes) {
  switch (kind) {
    case COMPILE:
      compiled = new WebAssembly.Module(bytes);
      return undefined;
    case INSTANTIATE:
      [objects, objectIDs] = [[], new Map()];
      exported = new WebAssembly.Instance(compiled, { host }).exports;
      return undefined;
    case CALL:
      return number(exported[bytes.toString()](...numbers));
    case SIZE:
      return number(memory(numbers[0]).byteLength);
    case READ:
      return new Uint8Array(memory(numbers[0]), numbers[1], numbers[2]);
  }
}

// Answers requests until one resumes the guest with a value, or aborts it.
function serve() {
  for (;;) {
    const head = read(6);
    const rest = read(4 * head[1] + head.readUInt32LE(2));
    const numbers = Array.from({ length: head[1] }, (_, i) => rest.readUInt32LE(4 * i));
    const bytes = rest.subarray(4 * head[1]);
    if (head[0] === RESUME || head[0] === ABORT) return numbers[0];
    if (head[0] === WRITE) {
      new Uint8Array(memory(numbers[0])).set(bytes, numbers[1]);
      continue;
    }
    try {
      reply(DONE, perform(head[0], numbers, bytes));
    } catch (error) {
      reply(aborted === true ? ABORTED : FAILED, Buffer.from(String(aborted || error)));
      aborted = false;
    }
  }
}

serve();
