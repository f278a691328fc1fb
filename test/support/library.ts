import {
  bigInteger,
  command,
  createCommand,
  dateTime,
  decimal,
  defineAggregate,
  defineModule,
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
} from 'tidemark';
import { FieldResolver, Resolver, Root } from 'type-graphql';
import { z } from 'zod';

const format = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('paper'), pages: z.int() }),
  z.object({ kind: z.literal('audio-book'), hours: z.number() }),
]);

const details = z.object({
  title: z.string().min(1).describe('As on its cover.'),
  shelfId: identifier(),
  genre: z.enum(['non-fiction', 'sciFi']),
  deposit: money(),
  weight: decimal().optional(),
  barcode: bigInteger().nullable(),
  copies: z.int().default(1),
  sequelIds: z.array(identifier()).default([]),
  authors: z.array(z.object({ name: z.string(), born: z.iso.date().optional() })),
});

export const book = defineAggregate({
  name: 'book',
  events: {
    BookAdded: details,
    BookRetitled: z.object({ title: z.string() }),
    BookValued: z.object({ deposit: money(), quoteId: z.string() }),
    BookRecorded: z.object({ hours: z.number() }),
  },
  initial: () => null,
  evolve: {},
  commands: {
    add: createCommand(details, (_, data) => [{ type: 'BookAdded', data }]),
    retitle: command(details.pick({ title: true }), (_, data) => [{ type: 'BookRetitled', data }]),
    value: command(z.object({ deposit: money(), quoteId: z.string() }), (_, data) => [{ type: 'BookValued', data }]),
    record: command(z.object({ hours: z.number() }), (_, data) => [{ type: 'BookRecorded', data }]),
  },
});

export const books = defineProjection({
  name: 'books',
  version: 1,
  from: book,
  row: details.extend({
    format,
    addedAt: dateTime(),
    ownerNote: z.string(),
    isbn10: z.string().nullable().meta({ deprecationReason: 'Use barcode.' }),
    hidden: z.string(),
  }),
  initial: (id) => ({ ownerNote: `About ${id}`, hidden: 'never shown', isbn10: null }),
  evolve: {
    BookAdded: (first, data, { time }) => ({ ...first, ...data, format: { kind: 'paper', pages: 100 }, addedAt: time }),
    BookRetitled: (before, { title }) => ({ ...before, title }),
    BookValued: (before, { deposit }) => ({ ...before, deposit }),
    BookRecorded: (before, { hours }) => ({ ...before, format: { kind: 'audio-book', hours } }),
  },
  lists: { newest: { filters: ['shelfId', 'genre', 'hidden'], sort: { addedAt: 'desc' } } },
});

export const shelves = defineProjection({
  name: 'shelves',
  version: 1,
  from: book,
  row: z.object({ count: z.int().default(0) }),
  evolve: { BookAdded: { key: ({ shelfId }) => shelfId, fold: ({ count }) => ({ count: count + 1 }) } },
});

const Book = objectType('Book', books, {
  description: 'One title.',
  expose: ['title', 'genre', 'deposit', 'weight', 'barcode', 'copies', 'authors', 'format', 'ownerNote', 'isbn10'],
  refer: { shelf: [() => Shelf, 'shelfId'], sequels: [() => Book, 'sequelIds'] },
  access: { ownerNote: { roles: ['librarian'] } },
});
const Shelf = objectType('Shelf', shelves, { expose: ['count'] });

@Resolver(() => Book)
class Shouting {
  @FieldResolver(() => String)
  loudTitle(@Root() { title }: RowOf<typeof books>): string {
    return title.toUpperCase();
  }
}

let quotes = 0;

const bookResolvers = resolversFor(Book, {
  access: 'signed-in',
  query: { book: row({ access: 'public' }), books: list('newest') },
  mutation: {
    addBook: book.commands.add,
    retitleBook: mutation(book.commands.retitle, {
      expectedVersion: true,
      access: (_, { input }) => input.title !== 'Forbidden',
    }),
    valueBook: mutation(book.commands.value, {
      id: 'bookId',
      args: z.object({ percent: z.int().positive() }),
      async before({ percent }, { read }, { id }) {
        const { deposit } = (await read.row(books, id))!;
        return { deposit: ((Number(deposit) * percent) / 100).toFixed(2), quoteId: `quote-${++quotes}` };
      },
      payload: payloadType('Valuation', {
        rows: { book: Book },
        fields: z.object({ quoteId: z.string() }),
        from: ({ events }: any) => ({ quoteId: events[0].data.quoteId }),
      }),
    }),
  },
  subscription: { book: row(), bookChanged: list('newest', { required: ['shelfId'] }) },
});

const shelfResolvers = resolversFor(Shelf, { field: { books: pageOf(Book, 'newest', { by: 'shelfId' }) } });

export const libraryModule = defineModule({
  name: 'library',
  aggregates: [book],
  projections: [books, shelves],
  resolvers: [bookResolvers, shelfResolvers, Shouting],
});
