import { z } from 'zod';

export const coverageStatus = z.enum(['ACTIVE', 'LAPSED']).meta({ title: 'CoverageStatus' });

/** What decisions need to know of one line of a policy. */
export interface Cover {
  readonly cents: bigint;
  readonly status: z.infer<typeof coverageStatus>;
}

export const MAX_LIMIT_CENTS = 10n ** 24n;
