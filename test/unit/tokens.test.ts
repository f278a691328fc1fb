import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { isId } from '../../src/model/names.js';
import { nextRevision } from '../../src/consistency/revision.js';
import { decodeToken, encodeToken } from '../../src/consistency/consistency-token.js';
import { parseDemands } from '../../src/queries/consistency.js';

const token = { epoch: 1, aggregate: 'order', streamId: 'a:b/c,\n d', version: 3, nonce: 123_456_789_012_345 };
const NOW = 1_800_000_000_000;

test('a token carries any id, in text that fits a header', async () => {
  const carries = (streamId: string): void => {
    const text = encodeToken({ ...token, streamId });
    expect(text).toMatch(/^[\w-]+$/);
    expect(decodeToken(text)).toEqual({ ...token, streamId });
  };
  carries(token.streamId);
  await fc.assert(fc.property(fc.string({ unit: 'binary' }).filter(isId), carries), { seed: 1 });
});

test.each(['', '2:1:1:1:order:a', '1:1:x:1:order:a', '1:1:1:1:order: '])('%j is not a token', (text) => {
  expect(() => decodeToken(Buffer.from(text).toString('base64url'))).toThrow(
    "Tidemark-After: expected receipts' tokens, with commas between them",
  );
});

test('a request presents up to 100 tokens, as a list or with commas', () => {
  const text = encodeToken(token);
  expect(parseDemands('ann', [`${text}, ${text}`, text], '0')).toEqual({
    caller: 'ann',
    after: [token, token, token],
    waitMs: 0,
  });
  expect(() => parseDemands('ann', Array(101).fill(text), undefined)).toThrow(
    'The limit is 100 tokens a request; this one has 101.',
  );
  expect(() => parseDemands('ann', [{}], undefined)).toThrow("expected receipts' tokens");
});

test('a revision sorts higher after every change, whatever the clock does', async () => {
  const times = fc.array(fc.integer({ min: 0, max: 4_000_000_000_000 }));
  const rises = (clock: number[]): void => {
    let revision = nextRevision({ epoch: 1, generation: 1 }, undefined, 0);
    for (const now of clock.flatMap((time) => [time, time])) {
      const next = nextRevision({ epoch: 1, generation: 1 }, revision, now);
      expect(next > revision).toBe(true);
      revision = next;
    }
  };
  await fc.assert(fc.property(times, rises), { seed: 1 });
});

test('a rebuild, a restore and the repair of a lost row each give a higher revision', () => {
  const before = nextRevision({ epoch: 1, generation: 35 }, undefined, NOW);
  expect(nextRevision({ epoch: 1, generation: 36 }, undefined, 0) > before).toBe(true);
  expect(nextRevision({ epoch: 2, generation: 1 }, undefined, 0) > before).toBe(true);
  expect(nextRevision({ epoch: 1, generation: 35 }, undefined, NOW + 1) > before).toBe(true);
});
