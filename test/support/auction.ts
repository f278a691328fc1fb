import {
  bigInteger,
  command,
  dateTime,
  decimal,
  defineAggregate,
  defineModule,
  defineProjection,
  list,
  money,
  objectType,
  resolversFor,
} from 'tidemark';
import { z } from 'zod';

export const entry = z.object({
  title: z.string(),
  room: z.string(),
  estimate: money().nullable(),
  carats: decimal().optional(),
  serial: bigInteger().nullable(),
  closesAt: dateTime().nullable(),
});

export const lot = defineAggregate({
  name: 'lot',
  events: { LotEntered: entry, LotValued: entry.pick({ estimate: true }) },
  initial: () => null,
  evolve: {},
  commands: {
    enter: command(entry, (_, data) => [{ type: 'LotEntered', data }]),
    value: command(entry.pick({ estimate: true }), (_, data) => [{ type: 'LotValued', data }]),
  },
});

export const lots = defineProjection({
  name: 'lots',
  version: 1,
  from: lot,
  row: entry,
  evolve: {
    LotEntered: (_, data) => data,
    LotValued: (before, { estimate }) => ({ ...before, estimate }),
  },
  lists: {
    cheapest: { filters: ['room'], sort: { estimate: 'asc' } },
    dearest: { filters: ['room'], sort: { estimate: 'desc' } },
    fromA: { sort: { title: 'asc' } },
    fromZ: { sort: { title: 'desc' } },
    lightest: { sort: { carats: 'asc' } },
    highestSerial: { sort: { serial: 'desc' } },
    closingFirst: { sort: { closesAt: 'asc' } },
    catalogue: { sort: { room: 'asc', estimate: 'desc' } },
  },
});

const Lot = objectType('Lot', lots, { expose: ['title', 'room', 'estimate'] });

const lotResolvers = resolversFor(Lot, {
  access: 'public',
  query: {
    cheapest: list('cheapest'),
    dearest: list('dearest'),
    fromA: list('fromA'),
    fromZ: list('fromZ'),
    lightest: list('lightest'),
    highestSerial: list('highestSerial'),
    closingFirst: list('closingFirst'),
    catalogue: list('catalogue'),
  },
  mutation: { enterLot: lot.commands.enter },
  subscription: { dearest: list('dearest') },
});

export const auctionModule = defineModule({
  name: 'auction',
  aggregates: [lot],
  projections: [lots],
  resolvers: [lotResolvers],
});
