import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { ClusterClock } from '../../src/mongo/cluster-clock.js';

const START = 2_000_000_000_000;

beforeEach(() => void jest.useFakeTimers({ now: START }));
afterEach(() => void jest.useRealTimers());

/** A clock at the far end of a round trip, which is read when the question arrives. */
function remote() {
  const far = { offset: START + 5000, there: 10, back: 10, away: false };
  const wait = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
  const now = () => performance.now() + far.offset;
  const clock = new ClusterClock(async () => {
    await wait(far.there);
    if (far.away) throw new Error('No answer.');
    const time = new Date(now());
    await wait(far.back);
    return time;
  });
  const run = async (ms: number) => {
    for (let left = ms; left > 0; left -= 100) {
      clock.latest();
      await jest.advanceTimersByTimeAsync(100);
    }
  };
  const expectWithin = (ms: number) => {
    expect([clock.earliest() <= now(), now() <= clock.latest()]).toEqual([true, true]);
    expect(clock.latest() - clock.earliest()).toBeLessThanOrEqual(ms);
  };
  return { far, run, expectWithin };
}

test("the bounds hold the far clock's time, whatever this process's clock does", async () => {
  const { run, expectWithin } = remote();
  await run(100);
  expectWithin(22);
  jest.setSystemTime(START + 3_600_000);
  expectWithin(22);
});

test('slow round trips and an outage do not loosen the bounds', async () => {
  const { far, run, expectWithin } = remote();
  await run(100);
  far.back = 2000;
  await run(5000);
  expectWithin(35);
  far.away = true;
  await run(5000);
  expectWithin(40);
});

test.each([3_600_000, -3_600_000])('a jump of the far clock by %d ms is followed', async (ms) => {
  const { far, run, expectWithin } = remote();
  await run(100);
  far.offset += ms;
  await run(1200);
  expectWithin(22);
});
