import { getHeapStatistics } from 'node:v8';
import { TidemarkError } from '../errors.js';
import { Shares } from './shares.js';

const MIB = 1024 * 1024;

/** What one response may hold. `heap` is about how many bytes of memory each unit takes while the response is made. */
export const RESPONSE_LIMITS = {
  bytes: { limit: 16 * MIB, heap: 2, name: 'bytes a response' },
  values: { limit: 1_000_000, heap: 24, name: 'fields and list items a response' },
  promises: { limit: 100_000, heap: 768, name: 'asynchronous values a response' },
  errors: { limit: 10_000, heap: 2048, name: 'errors a response' },
  rows: { limit: 50_000, heap: 128, name: 'rows a response' },
  rowBytes: { limit: 32 * MIB, heap: 3, name: 'bytes of rows read for a response' },
} as const;

export type Measure = keyof typeof RESPONSE_LIMITS;

/**
 * A response takes memory from its caller's share in steps of this size. The first is free, so a small one always fits.
 */
const STEP_BYTES = 16 * 1024;
const RETRY_AFTER_MS = 250;

/** A response is past one of its own limits (`TOO_LARGE`), or past its caller's share of the memory (`THROTTLED`). */
export class OverBudget extends TidemarkError {}

/** The memory of all the responses that a process is making or sending: half of its heap. */
export function responseMemory(): Shares {
  return new Shares(getHeapStatistics().heap_size_limit / 2);
}

/**
 * A response's size cannot be told from its operation, since rows hold lists and strings of any length. So whatever
 * makes part of a response, by reading a row or completing a field, spends from its budget first, and stops when that
 * throws.
 */
export class ResponseBudget {
  /** True once the mutation that is running has stored a command. Its caller must then not be told to try again. */
  hasStored = false;
  private readonly left = {
    bytes: RESPONSE_LIMITS.bytes.limit,
    values: RESPONSE_LIMITS.values.limit as number,
    promises: RESPONSE_LIMITS.promises.limit as number,
    errors: RESPONSE_LIMITS.errors.limit as number,
    rows: RESPONSE_LIMITS.rows.limit as number,
    rowBytes: RESPONSE_LIMITS.rowBytes.limit,
  };
  private heap = 0;
  private held = 0;
  private isClosed = false;

  constructor(
    private readonly memory: Shares,
    readonly caller: string,
  ) {}

  /** Whether the response has taken any of its caller's share. */
  get isLarge(): boolean {
    return this.held > 0;
  }

  /** A refused amount still counts, so once a response has run out, every later call throws too. */
  spend(measure: Measure, amount: number): void {
    this.heap += amount * RESPONSE_LIMITS[measure].heap;
    if ((this.left[measure] -= amount) < 0) throw this.pastLimit(measure);
    if (this.heap > this.held + STEP_BYTES) this.grow();
  }

  /** `spend` for a response's JSON and the values in it. It runs for every field, so it looks nothing up by name. */
  spendOnJson(bytes: number, values: number): void {
    this.heap += bytes * RESPONSE_LIMITS.bytes.heap + values * RESPONSE_LIMITS.values.heap;
    if ((this.left.bytes -= bytes) < 0) throw this.pastLimit('bytes');
    if ((this.left.values -= values) < 0) throw this.pastLimit('values');
    if (this.heap > this.held + STEP_BYTES) this.grow();
  }

  /** Gives the memory back. Work that outlives the response gets no more than the free step. */
  close(): void {
    if (this.held > 0) this.memory.giveBack(this.caller, this.held);
    this.held = 0;
    this.isClosed = true;
  }

  private grow(): void {
    if (this.isClosed) throw this.tooLarge('The response has been sent, so no more can be read for it.');
    const more = this.heap - this.held;
    if (this.memory.take(this.caller, more)) {
      this.held += more;
      return;
    }
    const share = Math.floor(this.memory.limit / 2);
    if (this.heap > share) throw this.tooLarge(`The limit is ${share} bytes of memory a response.`);
    const message = 'Responses under way have used up your share of the memory.';
    throw this.hasStored
      ? this.tooLarge(message)
      : new OverBudget('THROTTLED', message, { retryAfterMs: RETRY_AFTER_MS });
  }

  private pastLimit(measure: Measure): OverBudget {
    const { limit, name } = RESPONSE_LIMITS[measure];
    return this.tooLarge(`The limit is ${limit} ${name}. Ask for smaller pages or fewer fields.`);
  }

  private tooLarge(message: string): OverBudget {
    return this.hasStored
      ? new OverBudget('TOO_LARGE', `The command is stored, but this part of its answer is left out. ${message}`, {
          details: { stored: true },
        })
      : new OverBudget('TOO_LARGE', message);
  }
}
