import { afterAll, beforeAll, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { execute, parse, validate, type ExecutionResult, type GraphQLError } from 'graphql';
import { bareGateway, type BareGateway } from '../support/bare-gateway.js';
import { documents, subscriptions, variables } from '../support/zoo-operations.js';
import { zoo } from '../support/zoo.js';

const SEED = Number(process.env.SEED ?? 14);
const RUNS = Number(process.env.RUNS ?? 300);

let gateway: BareGateway;
let visits = 0;

beforeAll(async () => void (gateway = await bareGateway(zoo)));
afterAll(() => gateway.stop());

/** Variables, and the key from which the zoo makes its values. */
const inputs = fc.record({ variables, key: fc.nat().map(String) });

async function reference(
  query: string,
  variableValues: Record<string, unknown>,
  key: string,
): Promise<ExecutionResult> {
  try {
    const document = parse(query);
    const errors = validate(zoo, document);
    return errors.length > 0
      ? { errors }
      : await execute({ schema: zoo, document, variableValues, contextValue: { key } });
  } catch (error) {
    return { errors: [error as GraphQLError] };
  }
}

/** As text, so that the order of keys counts. The gateway words a refusal in its own way, and adds codes. */
function essence({ data, errors }: Pick<ExecutionResult, 'data' | 'errors'>): string {
  if (data === undefined) return `refused: ${errors !== undefined}`;
  return JSON.stringify({
    data,
    errors: errors?.map(({ message, locations, path }) => ({ message, locations, path })),
  });
}

test('an operation gets the answer of graphql-js on its first run, on later ones, and over a WebSocket', async () => {
  const seen = { clean: 0, partial: 0, nulled: 0, refused: 0 };
  await fc.assert(
    fc.property(documents, fc.array(inputs, { minLength: 2, maxLength: 3 }), async (document, runs) => {
      // No cache has met this text. Runs after the first use the plan, and the repeat's shortcut, that it left.
      const query = `${document} # ${visits++}`;
      for (const { variables, key } of runs) {
        const payload = { query, variables, extensions: { idempotencyKey: key } };
        const expected = await reference(query, variables, key);
        const { status, body } = await gateway.post(payload);
        expect(essence(body)).toBe(essence(expected));
        expect(status).toBe(expected.data === undefined ? 400 : 200);
        const again = await gateway.post(payload);
        expect([again.status, again.body]).toEqual([status, body]);
        expect(JSON.stringify(await gateway.messages(payload))).toBe(JSON.stringify([body]));
        seen[expected.data ? (expected.errors ? 'partial' : 'clean') : status === 200 ? 'nulled' : 'refused']++;
      }
    }),
    { seed: SEED, numRuns: RUNS },
  );
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(RUNS / 10);
}, 600_000);

test('every message of a subscription gets the answer of graphql-js', async () => {
  await fc.assert(
    fc.property(subscriptions, inputs, async (query, { variables, key }) => {
      // A message's context has no key, so here the field's name varies the values.
      const named = query.replace('{ finds', `{ f${key}: finds`);
      const expected = await reference(named, variables, 'undefined');
      const count = expected.data === undefined ? 1 : 4;
      const messages = await gateway.messages({ query: named, variables });
      expect(messages.map(essence)).toEqual(Array(count).fill(essence(expected)));
    }),
    { seed: SEED, numRuns: RUNS / 3 },
  );
}, 600_000);
