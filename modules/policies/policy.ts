import {
  badInput,
  command,
  defineAggregate,
  fromCents,
  identifier,
  money,
  notFound,
  rejected,
  TidemarkError,
  toCents,
} from 'tidemark';
import { ID } from 'type-graphql';
import { z } from 'zod';
import { MAX_LIMIT_CENTS, type Cover } from './cover.js';
import { endorse } from './endorse.js';
import { policyEvents } from './events.js';

const MAX_LINES = 1000;

/** The limit is part of the input's schema, so a command that is past it is refused before its policy is loaded. */
function linesOf<Line extends z.ZodType>(line: Line): z.ZodArray<Line> {
  return z
    .array(line)
    .min(1, 'expected at least one line')
    .check(({ value: { length } }) => {
      if (length <= MAX_LINES) return;
      const message = `The limit is ${MAX_LINES} lines; this command has ${length}.`;
      throw new TidemarkError('TOO_LARGE', message, { field: 'lines' });
    });
}

const limit = money().refine(
  (amount) => toCents(amount) >= 0n && toCents(amount) < MAX_LIMIT_CENTS,
  `expected 0 or more, and less than ${fromCents(MAX_LIMIT_CENTS)}`,
);

const newLine = z.object({ lineId: identifier(), limit }).meta({ title: 'CoverageLine' });
const newPolicy = z.object({ lines: linesOf(newLine).describe(`At most ${MAX_LINES}.`) });

/** Loose on purpose: what is wrong with a line is for its verdict to say. */
const endorsementLine = z
  .object({
    lineId: z.string().meta({ scalar: ID }),
    endorsementType: z.string().nullish(),
    limitDelta: money().nullish().describe('What to add or take away: 0 or more.'),
    reasonCode: z.string().nullish(),
  })
  .meta({
    title: 'EndorsementLine',
    description:
      "endorsementType is a String so that an unknown one gets a verdict on its own line. A line's overrides the batch's.",
  });

export const endorsement = z.object({
  effectiveDate: z.iso.date(),
  endorsementType: z.string().describe('COVERAGE_INCREASE, COVERAGE_DECREASE or COVERAGE_REINSTATE.'),
  lines: linesOf(endorsementLine).describe(`At most ${MAX_LINES}. They apply in order.`),
});

/** By line id. Empty until the policy is issued. */
type Covers = Map<string, Cover>;

/** In place, since a copy for each event would make an endorsement quadratic in its lines. */
function change(covers: Covers, lineId: string, changes: (cover: Cover) => Partial<Cover>): Covers {
  const cover = covers.get(lineId)!;
  return covers.set(lineId, { ...cover, ...changes(cover) });
}

function checkIssued(covers: Covers, id: string): void {
  if (covers.size === 0) throw notFound(`There is no policy ${id}.`);
}

export const policy = defineAggregate({
  ...policyEvents,
  initial: (): Covers => new Map(),
  evolve: {
    PolicyIssued: (_, { lines }) =>
      new Map(lines.map(({ lineId, limit }) => [lineId, { cents: toCents(limit), status: 'ACTIVE' }])),
    CoverageLapsed: (covers, { lineId }) => change(covers, lineId, () => ({ status: 'LAPSED' })),
    CoverageReinstated: (covers, { lineId }) => change(covers, lineId, () => ({ status: 'ACTIVE' })),
    CoverageLimitIncreased: (covers, { lineId, limitDelta }) =>
      change(covers, lineId, ({ cents }) => ({ cents: cents + toCents(limitDelta) })),
    CoverageLimitDecreased: (covers, { lineId, limitDelta }) =>
      change(covers, lineId, ({ cents }) => ({ cents: cents - toCents(limitDelta) })),
  },
  commands: {
    issuePolicy: command(newPolicy, (covers, { lines }, { id }) => {
      if (covers.size > 0) throw rejected('ALREADY_ISSUED', `The policy ${id} is already issued.`);
      const seen = new Set<string>();
      for (const [index, { lineId }] of lines.entries()) {
        if (seen.has(lineId)) throw badInput(`lines[${index}].lineId`, 'an earlier line has this id');
        seen.add(lineId);
      }
      return [{ type: 'PolicyIssued', data: { lines } }];
    }),

    lapseCoverage: command(z.object({ lineId: identifier() }), (covers, { lineId }, { id }) => {
      checkIssued(covers, id);
      const cover = covers.get(lineId);
      if (!cover) throw badInput('lineId', 'the policy has no such line');
      if (cover.status === 'LAPSED') throw rejected('ALREADY_LAPSED', 'The line has already lapsed.');
      return [{ type: 'CoverageLapsed', data: { lineId } }];
    }),

    submitEndorsement: command(endorsement, (covers, batch, { id }) => {
      checkIssued(covers, id);
      return endorse(covers, batch);
    }),
  },
});
