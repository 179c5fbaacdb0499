/** A module or a component in the binary format, or a module in the text format. */
export type Source = Uint8Array | string;

export interface RunOptions {
  /** Stops wopt. */
  signal?: AbortSignal;
}

export interface CheckOptions extends RunOptions {
  /** Files from `wopt record` to replay. */
  recordings?: string[];
  /** More flags, as on the command line. */
  flags?: string[];
}

export interface OptimizeOptions extends CheckOptions {
  /** `O2` by default. */
  level?: "O0" | "O1" | "O2" | "O3" | "Os" | "Oz";
  /** With `Os` or `Oz`: fewest bytes after brotli or gzip. */
  compressed?: boolean;
  /** Keep names and DWARF. */
  debugInfo?: boolean;
  /** `quick` by default. */
  check?: "none" | "quick" | "standard" | "deep" | "proof";
}

/** The main fields of what `wopt check --json` prints. */
export interface CheckReport {
  verdict: "no difference found" | "different" | "inconclusive" | "not checked";
  /** Why it is inconclusive or not checked. */
  reason?: string;
  calls: number;
  hostCalls: number;
  reached: { functions: number; totalFunctions: number; blocks: number; totalBlocks: number };
  difference?: { kind: string; where: string; a: string; b: string };
}

/** The main fields of what `wopt --json` prints. */
export interface Report {
  level: string;
  size: { before: number; after: number };
  code: { before: number; after: number };
  /** Null if the check was off. */
  check: CheckReport | null;
  budgets?: { name: string; ok: boolean }[];
  warnings?: string[];
}

export interface Run {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** A run that did not succeed. The message is what wopt printed. */
export class WoptError extends Error {
  constructor(run: Run);
  /** 1 the modules differ, 2 bad input, 3 too little was checked, 4 over a budget, 5 a fault in wopt. */
  exitCode: number;
  /** The report, if wopt got as far as one. */
  report?: Report;
}

/** Optimizes and checks. It rejects with a WoptError wherever the command would not exit with 0. */
export function optimize(input: Source, options?: OptimizeOptions): Promise<{ output: Uint8Array<ArrayBuffer>; report: Report }>;

/** Compares what two modules do. A difference is a verdict; only bad input rejects. */
export function check(a: Source, b: Source, options?: CheckOptions): Promise<CheckReport>;

/** Runs any command line. It does not reject for an exit code. */
export function run(args: string[], options?: RunOptions): Promise<Run>;
