import { expect } from '@jest/globals';
import { eventually } from 'tidemark/testing';
import { deposit, PATIENT, ROW, ROW_UPDATED } from './ledger.js';

const ROWS = [
  { of: 'balances', id: 'busy' },
  { of: 'owners', id: 'busy-owner' },
];

/**
 * Writes, reads with and without tokens, and subscribes until `finish` is called, which asserts that no read failed, was
 * missing or went back. Every deposit is 1, so a whole row's total is its version.
 */
export async function startTraffic(app) {
  const problems = [];
  let running = true;
  const write = () => deposit(app, 'busy', 1, { owner: 'busy-owner' });

  function checker(what) {
    let last = { total: 0, revision: '' };
    return (response, atLeast = 0) => {
      const row = response.data?.row ?? response.data?.rowUpdated;
      const whole = row && !response.errors && row.total === row.lastAppliedVersion;
      if (whole && row.total >= Math.max(last.total, atLeast) && row.revision >= last.revision) last = row;
      else problems.push({ what, last, atLeast, response });
    };
  }

  const withTokens = ROWS.map(({ of }) => checker(`a read of ${of} with a token`));
  let receipt;
  async function writeAndRead() {
    receipt = await write();
    const options = { after: receipt.token, headers: PATIENT };
    const responses = await Promise.all(ROWS.map((row) => app.request(ROW, row, options)));
    responses.forEach((response, index) => withTokens[index](response, receipt.version));
  }
  async function repeat(step) {
    while (running) await step().catch((error) => problems.push(error));
  }

  await writeAndRead();
  const subscriptions = ROWS.map((row) => app.subscribe(ROW_UPDATED, row));
  await eventually(() => expect(subscriptions.every(({ messages }) => messages.length > 0)).toBe(true));
  const plain = ROWS.map(({ of }) => checker(`a read of ${of}`));
  const loops = [
    repeat(writeAndRead),
    // This writer does not wait for its rows, so it also writes while the live generation is frozen.
    repeat(async () => {
      await write();
      for (const [index, row] of ROWS.entries()) plain[index](await app.request(ROW, row));
    }),
  ];

  async function stop() {
    running = false;
    await Promise.all(loops);
  }
  return {
    stop,
    async finish() {
      await stop();
      await writeAndRead();
      for (const { messages } of subscriptions) {
        await eventually(() => expect(messages.at(-1).data?.rowUpdated?.total).toBe(receipt.version));
        const check = checker('a message');
        for (const message of messages) check(message);
      }
      expect(problems.slice(0, 3)).toEqual([]);
    },
  };
}
