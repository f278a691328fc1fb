import * as fc from 'fast-check';

export interface Delivery {
  /** Positions among all the events of all the streams. */
  readonly batch: readonly number[];
  /** The consumer dies before or after it has written the batch, which then comes again. */
  readonly crash: 'none' | 'before-write' | 'after-write';
}

/** Every way in which `count` events can reach a consumer: each at least once, in any order and in any batches. */
export function deliveries(count: number): fc.Arbitrary<Delivery[]> {
  const all = Array.from({ length: count }, (_, index) => index);
  const cut = fc.record({
    size: fc.integer({ min: 1, max: 6 }),
    crash: fc.constantFrom('none', 'before-write', 'after-write'),
  });
  return fc
    .subarray(all)
    .chain((repeats) => {
      const sent = [...all, ...repeats];
      return fc.tuple(fc.shuffledSubarray(sent, { minLength: sent.length }), fc.array(cut, { minLength: 1 }));
    })
    .map(([order, cuts]) => {
      const result: Delivery[] = [];
      for (let start = 0; start < order.length; start += result.at(-1)!.batch.length) {
        const { size, crash } = cuts[result.length % cuts.length]!;
        result.push({ batch: order.slice(start, start + size), crash });
      }
      return result;
    });
}
