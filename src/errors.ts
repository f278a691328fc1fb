import type { z } from 'zod';

const RETRYABLE = {
  BAD_USER_INPUT: false,
  NOT_FOUND: false,
  REJECTED: false,
  VERSION_CONFLICT: false,
  COMMAND_ID_REUSED: false,
  UNAUTHENTICATED: false,
  FORBIDDEN: false,
  TOO_LARGE: false,
  THROTTLED: true,
  UNAVAILABLE: true,
  STALE_READ: true,
  OUTCOME_UNKNOWN: true,
} as const;

export type ErrorCode = keyof typeof RETRYABLE;

export const ERROR_CODES = Object.keys(RETRYABLE) as ErrorCode[];

export interface ErrorFacts {
  /** The input at fault, such as `items[1].price`. */
  readonly field?: string;
  /** The domain's name for a rejection. */
  readonly reason?: string;
  /** Any JSON that explains a rejection. The caller sees it. */
  readonly details?: unknown;
  /** How long a caller who was throttled should wait. */
  readonly retryAfterMs?: number;
}

/** An error that a caller may see. Any other error is logged and masked. */
export class TidemarkError extends Error {
  override readonly name = 'TidemarkError';
  readonly extensions: ErrorFacts & { readonly code: ErrorCode; readonly retryable: boolean };

  constructor(
    readonly code: ErrorCode,
    message: string,
    facts: ErrorFacts = {},
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.extensions = { ...facts, code, retryable: RETRYABLE[code] };
  }
}

/** A mistake in a module, a setting or a command line. Its message names the fix, so it is shown with no stack. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
}

export function rejected(reason: string, message: string, details?: unknown): TidemarkError {
  return new TidemarkError('REJECTED', message, details === undefined ? { reason } : { reason, details });
}

export function notFound(message: string): TidemarkError {
  return new TidemarkError('NOT_FOUND', message);
}

export function forbidden(message = 'You are not allowed to do this.'): TidemarkError {
  return new TidemarkError('FORBIDDEN', message);
}

export function throttled(message: string, retryAfterMs = 1000): TidemarkError {
  return new TidemarkError('THROTTLED', message, { retryAfterMs: Math.ceil(retryAfterMs) });
}

export function badInput(field: string, problem: string): TidemarkError {
  return new TidemarkError('BAD_USER_INPUT', field ? `${field}: ${problem}` : problem, field ? { field } : {});
}

/** `['items', 1, 'price']` gives `items[1].price`. */
export function fieldPath(path: readonly PropertyKey[]): string {
  return path
    .map((step, index) => (typeof step === 'number' ? `[${step}]` : `${index > 0 ? '.' : ''}${String(step)}`))
    .join('');
}

export function firstIssue(error: z.ZodError): { field: string; problem: string } {
  const [issue] = error.issues;
  return { field: fieldPath(issue?.path ?? []), problem: issue?.message ?? error.message };
}

export function messageOf(error: unknown): string {
  return (error as Partial<Error> | null)?.message ?? String(error);
}
