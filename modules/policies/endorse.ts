import { fromCents, identifier, rejected, TidemarkError, toCents, type NewEvent } from 'tidemark';
import { z } from 'zod';
import { MAX_LIMIT_CENTS, type Cover } from './cover.js';
import type { policyEvents } from './events.js';

const INVALID_LINES = 'INVALID_LINES';
const MAX_REASON_LENGTH = 200;
const TYPES = ['COVERAGE_INCREASE', 'COVERAGE_DECREASE', 'COVERAGE_REINSTATE'];

type PolicyEvent = NewEvent<typeof policyEvents.events>;

interface Line {
  readonly lineId: string;
  readonly endorsementType?: string | null;
  readonly limitDelta?: string | null;
  readonly reasonCode?: string | null;
}

interface Endorsement {
  readonly effectiveDate: string;
  readonly endorsementType: string;
  readonly lines: readonly Line[];
}

export const verdict = z.object({
  lineId: identifier(),
  valid: z.boolean(),
  field: z.string().nullable().describe('The input at fault, such as lines[1].lineId.'),
  reason: z.string().nullable(),
});

export type Verdict = z.infer<typeof verdict>;

type Ruling = { event: PolicyEvent; cover: Cover } | { field: keyof Line; reason: string };

function rule(cover: Cover | undefined, line: Line, batch: Endorsement): Ruling {
  const { lineId, limitDelta = null, reasonCode = null } = line;
  const type = line.endorsementType ?? batch.endorsementType;
  if (!TYPES.includes(type)) return { field: 'endorsementType', reason: `expected one of ${TYPES.join(', ')}` };
  if (!cover) return { field: 'lineId', reason: 'the policy has no such line' };
  if (reasonCode !== null && reasonCode.length > MAX_REASON_LENGTH) {
    return { field: 'reasonCode', reason: `expected at most ${MAX_REASON_LENGTH} characters` };
  }
  const data = { lineId, effectiveDate: batch.effectiveDate, reasonCode };
  const delta = toCents(limitDelta ?? '0');

  if (type === 'COVERAGE_REINSTATE') {
    if (cover.status !== 'LAPSED') return { field: 'lineId', reason: 'the line has not lapsed' };
    if (delta !== 0n)
      return { field: 'limitDelta', reason: 'a reinstatement keeps the limit; add a line to change it' };
    const event = { type: 'CoverageReinstated', data: { ...data, limitDelta } } as const;
    return { event, cover: { ...cover, status: 'ACTIVE' } };
  }

  if (cover.status === 'LAPSED') return { field: 'lineId', reason: 'the line has lapsed; reinstate it first' };
  if (limitDelta === null || delta < 0n) return { field: 'limitDelta', reason: 'expected an amount of 0 or more' };
  const increases = type === 'COVERAGE_INCREASE';
  const cents = increases ? cover.cents + delta : cover.cents - delta;
  if (cents < 0n) return { field: 'limitDelta', reason: `expected at most the limit of ${fromCents(cover.cents)}` };
  if (cents >= MAX_LIMIT_CENTS) {
    return { field: 'limitDelta', reason: `expected the limit to stay below ${fromCents(MAX_LIMIT_CENTS)}` };
  }
  return {
    event: { type: increases ? 'CoverageLimitIncreased' : 'CoverageLimitDecreased', data: { ...data, limitDelta } },
    cover: { ...cover, cents },
  };
}

export function accepted(lineId: string): Verdict {
  return { lineId, valid: true, field: null, reason: null };
}

/** One event a line, each judged on what the valid lines before it leave. If any is not valid, it throws the verdicts. */
export function endorse(covers: ReadonlyMap<string, Cover>, batch: Endorsement): PolicyEvent[] {
  const changed = new Map<string, Cover>();
  const events: PolicyEvent[] = [];
  const verdicts = batch.lines.map((line, index): Verdict => {
    const { lineId } = line;
    const ruling = rule(changed.get(lineId) ?? covers.get(lineId), line, batch);
    if ('reason' in ruling) {
      const inherited = ruling.field === 'endorsementType' && line.endorsementType == null;
      const field = inherited ? ruling.field : `lines[${index}].${ruling.field}`;
      return { lineId, valid: false, field, reason: ruling.reason };
    }
    changed.set(lineId, ruling.cover);
    events.push(ruling.event);
    return accepted(lineId);
  });
  if (events.length < verdicts.length) throw rejected(INVALID_LINES, 'Some lines are not valid.', verdicts);
  return events;
}

/** The verdicts that `endorse` threw. Any other error is thrown again. */
export function verdictsIn(error: unknown): Verdict[] {
  if (!(error instanceof TidemarkError) || error.extensions.reason !== INVALID_LINES) throw error;
  return error.extensions.details as Verdict[];
}
