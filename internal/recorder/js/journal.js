// Keeps the journal of each instance: see copy.go for what the copy calls, and pack.go for what is written.
/* exported Journal, Refusal, saveJournals */

// As in package recording.
const FAIL = 9, WRITE = 10, IMPORT = 5, INDIRECT = 6, REFUSED = 100;
const NULL = 1, OPAQUE = 2, SMALL = 3, OBJECT = 5, BYTES = 7, STRING = 8;
const FROM_HOST = 1, COMPARABLE = 2;
const Refusal = { outOfStack: 0, foreignObject: 1, aliasedImports: 2, noBuiltins: 3, hostError: 4 };

/** The most that an event's head, a number or a word takes. */
const SHORT = 32;

/**
 * What differs between Node and a browser.
 * @typedef {object} Platform
 * @property {(name: "module" | "fast" | "portable" | "shadow") => Uint8Array<ArrayBuffer>} load
 * @property {(journal: string, bytes: Uint8Array<ArrayBuffer>) => void} append
 * @property {(task: () => void) => void} later Runs a task once the module has stopped running.
 * @property {number} batch How many bytes to gather before they are appended.
 */

/** @type {Set<Journal>} */
const unsaved = new Set();

/** Appends all that waits. While JavaScript runs the module does not, so a call that has not ended has trapped. */
function saveJournals() {
  for (const journal of unsaved) {
    journal.event(FAIL, 0, 0, 0);
    journal.save();
    journal.waits = false;
  }
  unsaved.clear();
}

/**
 * Writes a 32-bit number as LEB128, and returns where it ends.
 * @param {Uint8Array} bytes
 * @param {number} at
 * @param {number} n
 */
function putNumber(bytes, at, n) {
  for (; n >>> 7 !== 0; n >>>= 7) bytes[at++] = n | 128;
  bytes[at] = n;
  return at + 1;
}

const thread = Math.random().toString(36).slice(2);
const clock = Date.now;
let journalsMade = 0;

class Journal {
  /**
   * @param {Platform} platform
   * @param {boolean} keepsStrings The module can look inside a string.
   */
  constructor(platform, keepsStrings) {
    this.platform = platform;
    this.keepsStrings = keepsStrings;
    // Names sort by the time of instantiation.
    this.name = `${clock()}-${thread}-${String(journalsMade++).padStart(9, "0")}`;
    this.bytes = new Uint8Array(1024);
    this.length = 0;
    this.waits = false;
    this.refused = false;
    /** @type {Uint8Array<ArrayBuffer> | undefined} */
    this.refusal = undefined;
    this.missing = 0; // values of the event in hand
    this.hostCalls = 0;
    this.objectsSeen = 0;
    /** @type {WeakMap<object, number>} */
    this.objects = new WeakMap();
    /** @type {Map<unknown, number>} */
    this.functions = new Map();
    /** @type {Map<number, unknown>[]} */
    this.cells = [];
  }

  /** Returns what the copy imports. */
  imports() {
    return {
      event: this.event.bind(this),
      value: this.value.bind(this),
      word: this.word.bind(this),
      object: this.object.bind(this),
      changed: this.changed.bind(this),
      announce: (/** @type {unknown} */ f, /** @type {number} */ label) => void this.functions.set(f, label),
      identify: (/** @type {unknown} */ f) => this.functions.get(f) ?? -1,
    };
  }

  save() {
    const bytes = this.refused ? this.refusal : this.bytes.subarray(0, this.length);
    this.length = 0;
    try {
      if (bytes) this.platform.append(this.refused ? `${this.name}-refused` : this.name, bytes);
      this.refusal = undefined;
    } catch (error) {
      // The workload goes on, whatever becomes of its recording.
      this.refuse(error instanceof RangeError ? Refusal.outOfStack : Refusal.hostError, String(error));
    }
  }

  /**
   * Gives up, and leaves the reason in a journal of its own.
   * @param {number} reason
   * @param {string} [detail]
   */
  refuse(reason, detail) {
    if (this.refused) return;
    const text = Array.from(detail?.slice(0, 127) ?? "", (c) => c.charCodeAt(0) & 127);
    this.refusal = Uint8Array.from(detail ? [REFUSED, reason, 0, 1, BYTES, text.length, ...text] : [REFUSED, reason, 0, 0]);
    this.refused = true;
    this.wait();
  }

  wait() {
    if (unsaved.size === 0) this.platform.later(saveJournals);
    unsaved.add(this);
    this.waits = true;
  }

  /** @param {number} size */
  makeRoom(size) {
    if (this.length + size <= this.bytes.length) return;
    if (this.bytes.length >= this.platform.batch) this.save();
    if (this.length + size <= this.bytes.length) return;
    const larger = new Uint8Array(Math.max(2 * this.bytes.length, this.length + size));
    larger.set(this.bytes);
    this.bytes = larger;
  }

  /**
   * @param {number} kind
   * @param {number} item
   * @param {number} place
   * @param {number} count
   */
  event(kind, item, place, count) {
    if (this.missing !== 0) this.refuse(Refusal.outOfStack);
    if (!this.waits) this.wait();
    this.makeRoom(SHORT);
    const { bytes } = this;
    bytes[this.length] = kind;
    this.length = putNumber(bytes, putNumber(bytes, putNumber(bytes, this.length + 1, item), place), count);
    this.missing = count;
    return kind === IMPORT || kind === INDIRECT ? ++this.hostCalls : 0;
  }

  /**
   * @param {number} kind
   * @param {number} low
   * @param {number} high
   */
  value(kind, low, high) {
    this.makeRoom(SHORT);
    const { bytes } = this;
    bytes[this.length] = kind;
    this.length = putNumber(bytes, putNumber(bytes, this.length + 1, low), high);
    this.missing--;
  }

  /**
   * @param {number} port
   * @param {number} address
   * @param {number} low
   * @param {number} high
   * @param {number} changedLow
   * @param {number} changedHigh
   */
  word(port, address, low, high, changedLow, changedHigh) {
    this.event(WRITE, port, address, 2);
    this.makeRoom(SHORT);
    const { bytes, length: at } = this;
    let mask = 0;
    for (let i = 0; i < 4; i++) {
      bytes[at + 2 + i] = low >>> (8 * i);
      bytes[at + 6 + i] = high >>> (8 * i);
      if ((changedLow >>> (8 * i)) & 255) mask |= 1 << i;
      if ((changedHigh >>> (8 * i)) & 255) mask |= 16 << i;
    }
    bytes[at] = bytes[at + 10] = BYTES;
    bytes[at + 1] = 8;
    bytes[at + 11] = 1;
    bytes[at + 12] = mask;
    this.length = at + 13;
    this.missing = 0;
  }

  /**
   * @param {any} ref
   * @param {number} how
   */
  object(ref, how) {
    if (ref === null) this.value(NULL, 0, 0);
    else if (how & COMPARABLE && typeof ref === "number") this.value(SMALL, ref, 0);
    else if (how & COMPARABLE) this.value(OBJECT, this.label(ref, how), 0);
    else if (how & FROM_HOST && this.keepsStrings && typeof ref === "string") this.string(ref);
    else this.value(OPAQUE, 0, 0);
  }

  /**
   * @param {object} object A struct or an array.
   * @param {number} how
   */
  label(object, how) {
    let label = this.objects.get(object);
    if (label === undefined) {
      if (how & FROM_HOST) this.refuse(Refusal.foreignObject);
      this.objects.set(object, (label = this.objectsSeen++));
    }
    return label;
  }

  /** @param {string} text */
  string(text) {
    this.makeRoom(SHORT + 2 * text.length);
    const { bytes } = this;
    bytes[this.length] = STRING;
    let at = putNumber(bytes, this.length + 1, 2 * text.length);
    for (let i = 0; i < text.length; i++) {
      const unit = text.charCodeAt(i);
      bytes[at++] = unit;
      bytes[at++] = unit >> 8;
    }
    this.length = at;
    this.missing--;
  }

  /**
   * @param {unknown} ref
   * @param {number} cell
   * @param {number} slot
   */
  changed(ref, cell, slot) {
    const slots = (this.cells[cell] ??= new Map());
    if (Object.is(slots.has(slot) ? slots.get(slot) : null, ref)) return 0;
    slots.set(slot, ref);
    return 1;
  }
}
