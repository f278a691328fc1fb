// Compiled by types.test.ts and never run.
import { command, defineAggregate, defineProjection, type Read, type RowOf } from 'tidemark';
import { z } from 'zod';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function same<A, B>(proof: Same<A, B>): void;

const quantity = z.object({ quantity: z.int() });
const base = { name: 'product', events: { StockAdded: quantity }, initial: () => ({ available: 0 }) };

const product = defineAggregate({
  ...base,
  evolve: {
    StockAdded: (state, data) => {
      same<[typeof state, typeof data], [{ available: number }, { quantity: number }]>(true);
      return { available: state.available + data.quantity };
    },
  },
  commands: {
    addStock: command(quantity, (state, input) => {
      same<[typeof state, typeof input], [{ available: number }, { quantity: number }]>(true);
      return [{ type: 'StockAdded', data: input }];
    }),
  },
});

// @ts-expect-error -- the input has the wrong type
product.commands.addStock('id', { quantity: 'one' });
// @ts-expect-error -- there is no such command
product.commands.removeStock('id', { quantity: 1 });

defineAggregate({
  ...base,
  // @ts-expect-error -- there is no such event
  evolve: { StockRemoved: () => ({ available: 0 }) },
  commands: {},
});

defineAggregate({
  ...base,
  // @ts-expect-error -- that is not the state
  evolve: { StockAdded: () => ({ available: 'none' }) },
  commands: {
    // @ts-expect-error -- there is no such event
    misnamed: command(quantity, () => [{ type: 'StockAded', data: { quantity: 1 } }]),
    // @ts-expect-error -- the payload has the wrong type
    misshapen: command(quantity, () => [{ type: 'StockAdded', data: { quantity: '1' } }]),
  },
});

// @ts-expect-error -- the state has no such field
defineAggregate({ ...base, evolve: { StockAdded: (state) => ({ ...state, availabel: 1 }) }, commands: {} });

// An event's own fields may come along, and a state may be of any kind.
defineAggregate({ ...base, evolve: { StockAdded: (state, data) => ({ ...state, ...data }) }, commands: {} });
defineAggregate({ ...base, evolve: { StockAdded: (state) => JSON.parse(JSON.stringify(state)) }, commands: {} });
defineAggregate({ ...base, initial: () => 0, evolve: { StockAdded: (sum) => sum + 1 }, commands: {} });
defineAggregate({
  ...base,
  initial: () => new Map<string, number>(),
  evolve: { StockAdded: (seen, data, { id }) => seen.set(id, data.quantity) },
  commands: {},
});
defineAggregate({
  ...base,
  initial: (): Record<string, number> => ({}),
  evolve: { StockAdded: (seen, data) => ({ ...seen, last: data.quantity }) },
  commands: {},
});
defineAggregate({
  ...base,
  initial: (): { kind: 'empty' } | { kind: 'stocked'; count: number } | null => null,
  evolve: { StockAdded: (_, data) => ({ kind: 'stocked', count: data.quantity }) },
  commands: {},
});

const view = { name: 'products', version: 1, from: product, initial: () => ({ stock: 0, shelf: '', log: [0] }) };

const products = defineProjection({
  ...view,
  evolve: { StockAdded: (row, data) => ({ ...row, stock: row.stock + data.quantity }) },
  lists: { fullest: { filters: ['shelf'], sort: { stock: 'desc' } } },
});
same<RowOf<typeof products>['stock'], number>(true);

// @ts-expect-error -- there is no such event
defineProjection({ ...view, evolve: { StockRemoved: () => null } });
// @ts-expect-error -- a list cannot filter on an array
defineProjection({ ...view, evolve: {}, lists: { all: { filters: ['log'] } } });

declare const read: Read;
void read.page(products, 'fullest', { shelf: 'top', first: 5 });
// @ts-expect-error -- there is no such list
void read.page(products, 'emptiest');
// @ts-expect-error -- the list has no such filter
void read.page(products, 'fullest', { stock: 1 });
