import type { Bench } from './bench.js';

/** The contender whose figures the targets are about. */
export const SUBJECT = 'tidemark';
/** The Tidemark of the checkout that `--against` names. */
export const OTHER = 'other checkout';

/** By contender, one value for each round. */
export type Samples = Record<string, number[]>;

/** A bound on Tidemark's median divided by that of `against`, or with no `against` on the median itself. */
export type Target = { readonly name: 'floor' | 'first target' | 'goal'; readonly against?: string } & (
  { readonly atLeast: number } | { readonly atMost: number }
);

export interface Figure {
  readonly title: string;
  readonly unit: string;
  readonly samples: Samples;
  readonly targets: readonly Target[];
}

/** The default export of each file in `jobs/`. The file's name is the job's. */
export type Job = (bench: Bench) => Promise<Figure[]>;
