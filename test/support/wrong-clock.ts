export const HOUR_MS = 3_600_000;

export const RealDate = Date;

/** Sets this process's wall clock off by so much for as long as the work takes. MongoDB's and Kafka's stay right. */
export async function withClockOffBy<Result>(ms: number, work: () => Promise<Result>): Promise<Result> {
  const now = () => RealDate.now() + ms;
  globalThis.Date = new Proxy(RealDate, {
    construct: (target, given) => Reflect.construct(target, given.length > 0 ? given : [now()]),
    get: (target, name) => (name === 'now' ? now : Reflect.get(target, name)),
  });
  try {
    return await work();
  } finally {
    globalThis.Date = RealDate;
  }
}
