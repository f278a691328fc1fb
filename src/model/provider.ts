import { z } from 'zod';
import { SetupError } from '../errors.js';
import { fitJson, parseJson } from '../data/exact-json.js';
import { checkName } from './names.js';
import { describe, findIn, oddityOf } from '../data/plain-json.js';
import { defineSetting, type Setting } from './setting.js';
import { whyInexact } from '../data/why-inexact.js';

const DEFAULT_TIMEOUT_MS = 10_000;
/** Node fires a longer timer at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** Trying again would not help, so the stream is parked at once. */
export class FinalError extends Error {
  override readonly name = 'FinalError';
}

/**
 * By path, what a stand-in (a fake provider) answers to a POST. Undefined means a temporary failure, answered with 503.
 */
export type StandInRoutes = Readonly<
  Record<string, (body: never, call: { key: string; attempt: number; declining: boolean }) => object | undefined>
>;

/** A service outside the app, such as a payment provider. */
export interface Provider {
  readonly name: string;
  readonly address: Setting<string>;
  readonly timeoutMs: number;
  readonly standIn: StandInRoutes | undefined;
}

export function defineProvider(options: {
  readonly name: string;
  /** The setting that holds its address, such as `PAYMENTS_URL`. */
  readonly setting: string;
  readonly timeoutMs?: number;
  /** Served by `tidemark dev` and the test kit while the setting is not set, and never by `tidemark start`. */
  readonly standIn?: StandInRoutes;
}): Provider {
  const { name, setting, timeoutMs = DEFAULT_TIMEOUT_MS, standIn } = options;
  checkName('provider', name);
  if (!(timeoutMs >= 1 && timeoutMs <= MAX_TIMEOUT_MS))
    throw new SetupError(
      `Expected the timeoutMs of the provider ${name} to be 1 to ${MAX_TIMEOUT_MS}; got ${timeoutMs}.`,
    );
  const url = z.url({ protocol: /^https?$/, error: `expected the http(s) address of the provider ${name}` });
  return { name, address: defineSetting(setting, url), timeoutMs, standIn };
}

/**
 * One request to a provider, which must pass `key` on as its idempotency key and return JSON. Any error but a
 * `FinalError` is taken for an outage, and the request is made again, with the same key, until it gets an answer.
 */
export type Call<Result> = (request: { url: string; key: string; signal: AbortSignal }) => Promise<Result>;

/** An answer is stored as JSON, and the handler gets it from there. One that JSON would change is a `FinalError`. */
export function withExactAnswer<Result>(provider: string, call: Call<Result>): Call<Result> {
  return async (request) => {
    const answer = await call(request);
    const change = whyInexact(answer);
    if (change) throw new FinalError(`The answer of the provider ${provider} cannot be stored: ${change}.`);
    return answer;
  };
}

const PASSING_STATUSES = [408, 409, 425, 429];

/**
 * A POST of JSON with an `Idempotency-Key` header. A 4xx that is not about timing, or an answer that does not fit, is
 * final.
 */
export function postJson<Schema extends z.ZodType>(
  path: string,
  body: unknown,
  answer: Schema,
): Call<z.output<Schema>> {
  return async ({ url, key, signal }) => {
    // JSON would send NaN and Infinity as null.
    const lost = findIn(body, (part) => (typeof part === 'number' ? oddityOf(part) : undefined));
    if (lost) throw new FinalError(`The body of POST ${path} holds ${describe(lost)}.`);
    const response = await fetch(url.replace(/\/$/, '') + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'idempotency-key': encodeURIComponent(key) },
      body: JSON.stringify(body),
      redirect: 'manual',
      signal,
    });
    if (!response.ok) {
      await response.body?.cancel();
      const passing = response.status >= 500 || PASSING_STATUSES.includes(response.status);
      throw new (passing ? Error : FinalError)(`POST ${path} was answered with ${response.status}.`);
    }
    const text = await response.text();
    const fit = fitJson(answer, text === '' ? undefined : parseJson(text));
    if ('data' in fit) return fit.data as z.output<Schema>;
    const { field, problem } = fit;
    throw new FinalError(`The answer to POST ${path} does not fit${field && ` at ${field}`}: ${problem}`);
  };
}
