import { setTimeout as sleep } from 'node:timers/promises';
import { operatorBearers } from './callers.js';
import { withClient } from './client.js';
import { fixedRate } from './pacing.js';
import { pageRequests } from './read-pages.js';
import { defineWorkload } from './workload.js';

const MAX_CONNECTIONS = 4000;

interface Options {
  readonly url: string;
  readonly orders: number;
  readonly perSecond: number;
  readonly seconds: number;
}

/** Asks for pages at a fixed rate, whatever comes back. Gives the answers a second in the second half, and the refusals. */
export default defineWorkload(import.meta.url, ({ url, orders, perSecond, seconds }: Options) =>
  withClient(url, async (send) => {
    const requests = await pageRequests(send, url, orders);
    // As behind a load balancer, the connections are open already. New ones would wait in the kernel, and never be refused.
    const operator = await operatorBearers();
    const ping = (_: unknown, index: number): Promise<string> =>
      send({ authorization: operator(index), body: '{"query":"{__typename}"}', expected: [] });
    await Promise.all(Array.from({ length: Math.min(perSecond * 4, MAX_CONNECTIONS) }, ping));
    const counts = { answered: 0, refused: 0 };
    const countAt = (time: number): Promise<typeof counts> => sleep(time * 1000).then(() => ({ ...counts }));
    const [halfway, end] = [countAt(seconds / 2), countAt(seconds)];
    await fixedRate({ perSecond, seconds }, (index) =>
      send(requests[index % requests.length]!).then(
        () => counts.answered++,
        (error: Error) => (error.message.includes('THROTTLED') ? counts.refused++ : Promise.reject(error)),
      ),
    );
    const rateOf = async (key: keyof typeof counts): Promise<number> =>
      ((await end)[key] - (await halfway)[key]) / (seconds / 2);
    return { answered: await rateOf('answered'), refused: await rateOf('refused') };
  }),
);
