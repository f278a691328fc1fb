// Compiled by types.test.ts and never run.
import {
  command,
  createCommand,
  dateTime,
  defineAggregate,
  defineProjection,
  identifier,
  list,
  money,
  mutation,
  objectType,
  pageOf,
  payloadType,
  resolversFor,
  row,
  type RowOf,
  type SentOf,
} from 'tidemark';
import { z } from 'zod';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function same<A, B>(proof: Same<A, B>): void;

const lent = z.object({ readerId: identifier(), title: z.string(), deposit: money() });
const loan = defineAggregate({
  name: 'loan',
  events: { Lent: lent, Noted: z.object({ note: z.string().nullable() }) },
  initial: () => null,
  evolve: {},
  commands: {
    lend: createCommand(lent, (_, data) => [{ type: 'Lent', data }]),
    note: command(z.object({ note: z.string() }), (_, data) => [{ type: 'Noted', data }]),
  },
});

const view = {
  name: 'loans',
  version: 1,
  from: loan,
  row: lent.extend({
    state: z.enum(['OUT', 'BACK']),
    weeks: z.int(),
    notes: z.array(z.object({ text: z.string(), at: dateTime() })),
  }),
};

const loans = defineProjection({
  ...view,
  evolve: {
    Lent: (_, data) => ({ ...data, state: 'OUT', weeks: 2, notes: [] }),
    Noted: {
      key: (_, { streamId }) => streamId,
      fold: (row, { note }, { time }) => (note ? { ...row, notes: [...row.notes, { text: note, at: time }] } : null),
    },
  },
  lists: { due: { filters: ['readerId', 'state'], sort: { deposit: 'desc' } } },
  access: { owner: 'readerId' },
});
same<RowOf<typeof loans>['state'], 'OUT' | 'BACK'>(true);

// Folds

// @ts-expect-error -- a misspelt field
defineProjection({ ...view, evolve: { Noted: (row) => ({ ...row, titel: 'Emma' }) } });
// @ts-expect-error -- a misspelt field, in a fold with a key
defineProjection({ ...view, evolve: { Noted: { key: () => 'id', fold: (row) => ({ ...row, titel: 'Emma' }) } } });
// @ts-expect-error -- a misspelt field within a list
defineProjection({ ...view, evolve: { Noted: (row) => ({ ...row, notes: [{ text: '', at: '', by: '' }] }) } });
// @ts-expect-error -- a field of the event that the row does not have
defineProjection({ ...view, evolve: { Noted: (row, data) => ({ ...row, ...data }) } });
// @ts-expect-error -- a field is missing
defineProjection({ ...view, evolve: { Lent: (_, data) => ({ ...data, state: 'OUT', notes: [] }) } });
// @ts-expect-error -- null, for a field that is not nullable
defineProjection({ ...view, evolve: { Noted: (row, { note }) => ({ ...row, title: note }) } });
// @ts-expect-error -- a number, for text
defineProjection({ ...view, evolve: { Noted: (row) => ({ ...row, title: 1 }) } });
// @ts-expect-error -- there is no such state
defineProjection({ ...view, evolve: { Noted: (row) => ({ ...row, state: 'LOST' }) } });
// @ts-expect-error -- there is no such event, beside one that there is
defineProjection({ ...view, evolve: { Noted: (row) => row, Lost: () => null } });
// @ts-expect-error -- a list sorts on no such field
defineProjection({ ...view, evolve: {}, lists: { all: { sort: { titel: 'asc' } } } });
// @ts-expect-error -- nor beside one that there is
defineProjection({ ...view, evolve: {}, lists: { all: { sort: { title: 'asc', weaks: 'asc' } } } });

const titled = defineProjection({
  name: 'titles',
  version: 1,
  from: loan,
  initial: (id) => ({ loanId: id, count: 0, state: 'NEW' as 'NEW' | 'USED' }),
  evolve: { Lent: (row) => ({ ...row, count: row.count + 1, state: 'USED' }) },
  lists: { most: { filters: ['loanId'], sort: { count: 'desc' } } },
  access: { owner: 'loanId' },
});
same<RowOf<typeof titled>['loanId'], string>(true);

// Types

const Loan = objectType('Loan', loans, { expose: ['title', 'state'], refer: { self: [() => Loan, 'id'] } });
same<InstanceType<typeof Loan>['weeks'], number>(true);
Loan.nest('notes', 'Note', { expose: ['text'] });

// @ts-expect-error -- the row has no such field
objectType('Loan', loans, { expose: ['titel'] });
// @ts-expect-error -- a number is no id
objectType('Loan', loans, { expose: [], refer: { other: [Loan, 'weeks'] } });
// @ts-expect-error -- the projection has no row
objectType('Title', titled, { expose: ['count'] });
// @ts-expect-error -- a note has no such field
Loan.nest('notes', 'Note', { expose: ['title'] });
// @ts-expect-error -- text is no object
Loan.nest('title', 'Title', { expose: [] });

// Payloads

const fields = z.object({ deposit: money() });
type Lent = SentOf<typeof loan.commands.lend>;
const LendPayload = payloadType('LendPayload', {
  fields,
  from: ({ events: [event] }: Lent) => ({ deposit: event?.type === 'Lent' ? event.data.deposit : '0.00' }),
});

// @ts-expect-error -- the payload has no such field
payloadType('LendPayload', { fields, from: () => ({ depost: '1.00' }) });
// @ts-expect-error -- an amount is text
payloadType('LendPayload', { fields, from: () => ({ deposit: 1 }) });
// @ts-expect-error -- nothing gives the fields
payloadType('LendPayload', { fields });
const OfSql = payloadType('OfSql', {
  fields,
  from: ({ result }: Pick<Lent, 'receipt'> & { result: string }) => ({ deposit: result }),
});

// Resolvers

resolversFor(Loan, {
  query: {
    loan: row({ access: (actor, { id }) => id === actor.sub }),
    loans: list('due', { access: (actor, { readerId }) => readerId === actor.sub, required: ['readerId'] }),
  },
  mutation: {
    lend: mutation(loan.commands.lend, {
      payload: LendPayload,
      access: (actor, { input }) => input.readerId === actor.sub,
    }),
    note: mutation(loan.commands.note, {
      args: z.object({ stars: z.int() }),
      before: async ({ stars }, { read }, { id }) => ({ note: `${stars} for ${(await read.row(loans, id))?.title}` }),
    }),
  },
  field: { others: pageOf(Loan, 'due', { by: 'readerId' }) },
});

// @ts-expect-error -- there is no such list
resolversFor(Loan, { query: { loans: list('overdue') } });
// @ts-expect-error -- the list has no such filter
resolversFor(Loan, { query: { loans: list('due', { filters: ['title'] }) } });
// @ts-expect-error -- nor for a field of a row
pageOf(Loan, 'due', { by: 'title' });
// @ts-expect-error -- the rule reads an argument that the list does not have
resolversFor(Loan, { query: { loans: list('due', { access: (_, args) => args.title === '' }) } });
// @ts-expect-error -- the rule reads an argument that the row does not have
resolversFor(Loan, { query: { loan: row({ access: (_, args) => args.loanId === '' }) } });
// @ts-expect-error -- the rule reads input that the command does not have
mutation(loan.commands.lend, { access: (actor, { input }) => input.reader === actor.sub });
// @ts-expect-error -- the step gives input that the command does not take
mutation(loan.commands.note, { args: z.object({}), before: () => ({ text: '' }) });
// @ts-expect-error -- arguments of its own need a step
mutation(loan.commands.note, { args: z.object({}) });
// @ts-expect-error -- the payload is that of another kind of command
mutation(loan.commands.note, { payload: OfSql });
