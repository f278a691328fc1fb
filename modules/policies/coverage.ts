import { defineProjection, fromCents, identifier, money, toCents } from 'tidemark';
import { z } from 'zod';
import { auditCoverage } from './audit.js';
import { coverageStatus } from './cover.js';
import { policyEvents } from './events.js';

const coverageLine = z.object({
  lineId: identifier(),
  currentLimit: money(),
  status: coverageStatus,
  lastLimitDelta: money().nullable().describe("The limitDelta of the line's last endorsement, as it was given."),
  lastReasonCode: z.string().nullable(),
});

const coverage = z.object({
  lines: z.array(coverageLine.meta({ title: 'CoverageLine' })),
  /** Where each line is in `lines`, by `keyOf`. */
  positions: z.record(z.string(), z.int()),
});

export type LineData = z.infer<typeof coverageLine>;
type CoverageData = z.infer<typeof coverage>;

/** Quoted, so that an id such as `__proto__` is a key like any other. */
function keyOf(lineId: string): string {
  return JSON.stringify(lineId);
}

/** In place, since a copy for each event would make an endorsement quadratic in its lines. */
function change(row: CoverageData, lineId: string, changes: (line: LineData) => Partial<LineData>): CoverageData {
  const line = row.lines[row.positions[keyOf(lineId)]!]!;
  Object.assign(line, changes(line));
  return row;
}

function endorsed(
  row: CoverageData,
  { lineId, limitDelta, reasonCode }: { lineId: string; limitDelta: string | null; reasonCode: string | null },
  sign: bigint,
): CoverageData {
  return change(row, lineId, ({ currentLimit }) => ({
    currentLimit: fromCents(toCents(currentLimit) + sign * toCents(limitDelta ?? '0')),
    status: 'ACTIVE',
    lastLimitDelta: limitDelta,
    lastReasonCode: reasonCode,
  }));
}

export const policyCoverage = defineProjection({
  name: 'policy-coverage',
  version: 1,
  from: policyEvents,
  row: coverage,
  evolve: {
    PolicyIssued: (_, { lines }) => ({
      lines: lines.map(({ lineId, limit }) => ({
        lineId,
        currentLimit: limit,
        status: 'ACTIVE',
        lastLimitDelta: null,
        lastReasonCode: null,
      })),
      positions: Object.fromEntries(lines.map(({ lineId }, index) => [keyOf(lineId), index])),
    }),
    CoverageLapsed: (row, { lineId }) => change(row, lineId, () => ({ status: 'LAPSED' })),
    CoverageLimitIncreased: (row, data) => endorsed(row, data, 1n),
    CoverageLimitDecreased: (row, data) => endorsed(row, data, -1n),
    CoverageReinstated: (row, data) => endorsed(row, data, 0n),
  },
  access: { roles: ['broker'] },
  audit: auditCoverage,
});
