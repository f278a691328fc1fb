export interface Scale {
  readonly rounds: number;
  /** The length of a stretch of load in the round that is not counted, which comes first; 0 for no such round. */
  readonly warmUp: number;
  /** The length of one stretch of load. */
  readonly seconds: number;
  /** Requests in flight under full load. */
  readonly callers: number;
  /** Stored orders. Some jobs also take ten times as many. */
  readonly orders: number;
  readonly subscribers: number;
}

export const scales = {
  full: { rounds: 3, warmUp: 10, seconds: 2, callers: 64, orders: 100_000, subscribers: 5000 },
  quick: { rounds: 1, warmUp: 1, seconds: 1, callers: 64, orders: 10_000, subscribers: 500 },
  smoke: { rounds: 1, warmUp: 0, seconds: 0.3, callers: 4, orders: 150, subscribers: 10 },
} satisfies Record<string, Scale>;
