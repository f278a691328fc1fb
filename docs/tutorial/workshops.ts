import { defineProjection } from 'tidemark';
import { z } from 'zod';
import { plan } from './events.js';
import { workshop } from './workshop.js';

export const workshops = defineProjection({
  name: 'workshops',
  version: 2,
  from: workshop,
  row: plan.omit({ seats: true }).extend({ free: z.int().describe('The seats that are left.'), full: z.boolean() }),
  evolve: {
    WorkshopScheduled: (_, { seats, ...details }) => ({ ...details, free: seats, full: false }),
    SeatHeld: (row) => ({ ...row, free: row.free - 1, full: row.free === 1 }),
    HoldExpired: (row) => ({ ...row, free: row.free + 1, full: false }),
  },
  lists: { soonest: { filters: ['language', 'full'], sort: { startsAt: 'asc' } } },
});
