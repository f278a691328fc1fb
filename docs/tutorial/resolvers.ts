import { list, mutation, objectType, payloadType, resolversFor, row, type Context } from 'tidemark';
import { z } from 'zod';
import { member } from './member.js';
import { workshop } from './workshop.js';
import { workshops } from './workshops.js';

export const Workshop = objectType('Workshop', workshops, {
  expose: ['title', 'language', 'startsAt', 'free', 'full'],
});

const asGuest = { args: z.object({}), before: (_: object, { actor }: Context) => ({ guest: actor.sub! }) };

export const workshopResolvers = resolversFor(Workshop, {
  access: 'signed-in',
  query: { workshops: list('soonest', { access: 'public' }) },
  mutation: {
    scheduleWorkshop: workshop.commands.schedule,
    holdSeat: mutation(workshop.commands.hold, asGuest),
    confirmSeat: mutation(workshop.commands.confirm, asGuest),
    join: mutation(member.commands.join, {
      id: ({ email }) => email.toLowerCase(),
      payload: payloadType('JoinPayload'),
    }),
  },
  subscription: { workshopUpdated: row() },
});
