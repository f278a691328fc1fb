import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { codesOf, range } from '../support/inspect.js';
import { book, libraryModule } from '../support/library.js';

let app: TestApp;
const finds: string[] = [];
const reader = { as: { sub: 'reader' } };

beforeAll(async () => {
  const onMongoCommand = ({ command }) => void (command.find && finds.push(command.find));
  app = await startTestApp({ modules: [libraryModule], roles: ['gateway', 'relay', 'projector'], onMongoCommand });
});
afterAll(() => app.dispose());

const emma = { title: 'Emma', shelfId: 'A', genre: 'NON_FICTION', deposit: 10, authors: [{ name: 'Austen' }] };
const ADD = 'mutation ($input: AddBookInput!) { addBook(input: $input) { receipt { streamId token } } }';

async function add(changes = {}): Promise<{ id: string; after: string }> {
  const { streamId, token } = (await app.data(ADD, { input: { ...emma, ...changes } }, reader)).addBook.receipt;
  return { id: streamId, after: token };
}

test('a payload has the new row, with null and missing input brought to what the schema takes', async () => {
  const fields =
    'title loudTitle genre deposit weight barcode copies authors { name born } shelf { id } sequels { id }';
  const mutation = `mutation ($input: AddBookInput!) { addBook(input: $input) { book { ${fields} } } }`;
  for (const nulls of [{}, { weight: null, copies: null, barcode: null, authors: [{ name: 'Austen', born: null }] }]) {
    for (let run = 0; run < 4; run++) {
      expect((await app.data(mutation, { input: { ...emma, ...nulls } }, reader)).addBook.book).toEqual({
        ...{ title: 'Emma', loudTitle: 'EMMA', genre: 'NON_FICTION', deposit: '10.00', weight: null, barcode: null },
        ...{ copies: 1, authors: [{ name: 'Austen', born: null }], shelf: { id: 'A' }, sequels: [] },
      });
    }
  }
});

test('decimals and big integers are exact, or refused by name', async () => {
  const numbers = { weight: '0.12345678901234567890', barcode: '97801234567890123456' };
  const { id, after } = await add(numbers);
  expect((await app.data(`{ book(id: "${id}") { weight barcode } }`, {}, { after })).book).toEqual(numbers);
  const { errors } = await app.request(ADD, { input: { ...emma, barcode: 2 ** 53 + 2 } });
  expect(errors).toMatchObject([{ extensions: { code: 'BAD_USER_INPUT', field: 'barcode' } }]);
});

test('a union gives each case its own type, however often it is asked for', async () => {
  const [paper, audio] = [await add(), await add()];
  const after = [paper.after, (await app.send(book.commands.record(audio.id, { hours: 1.5 }))).receipt.token];
  const query = `query ($id: ID!) { book(id: $id) {
    format { __typename ... on BookFormatPaper { pages } ... on BookFormatAudioBook { hours } }
  } }`;
  for (let run = 0; run < 4; run++) {
    const formats = [paper, audio].map(async ({ id }) => (await app.data(query, { id }, { after })).book.format);
    expect(await Promise.all(formats)).toEqual([
      { __typename: 'BookFormatPaper', pages: 100 },
      { __typename: 'BookFormatAudioBook', hours: 1.5 },
    ]);
  }
});

test('references are read in one query for a whole page, and a row pages through those that refer to it', async () => {
  const first = await add({ shelfId: 'first', genre: 'SCI_FI' });
  for (const shelf of range(9)) await add({ shelfId: `s${shelf}`, genre: 'SCI_FI', sequelIds: [first.id, 'none'] });
  await app.caughtUp();
  finds.length = 0;
  const { books } = await app.data('{ books(genre: SCI_FI) { nodes { shelf { count } } } }');
  expect(books.nodes).toEqual(Array(10).fill({ shelf: { count: 1 } }));
  expect(finds.filter((name) => name.startsWith('rows.'))).toEqual(['rows.books.1', 'rows.shelves.1']);

  const nested = await app.data(
    '{ books(genre: SCI_FI, first: 1) { nodes { shelf { books { nodes { sequels { id } } } } } } }',
  );
  expect(nested.books.nodes).toEqual([{ shelf: { books: { nodes: [{ sequels: [{ id: first.id }, null] }] } } }]);
});

test("a field's own rule wins over the shared one, and a rule sees the arguments", async () => {
  const { id, after } = await add();
  const codes = async (query: string, as) => codesOf(await app.request(query, {}, { as, after }));
  expect(await codes(`{ book(id: "${id}") { title } }`, null)).toEqual([]);
  expect(await codes('{ books { nodes { title } } }', null)).toEqual(['UNAUTHENTICATED']);
  expect(await codes(`{ book(id: "${id}") { ownerNote } }`, reader.as)).toEqual(['FORBIDDEN']);
  expect(await codes(`{ book(id: "${id}") { ownerNote } }`, { sub: 'staff', roles: ['librarian'] })).toEqual([]);
  const retitle = (title: string, version = 1) =>
    `mutation { retitleBook(id: "${id}", title: "${title}", expectedVersion: ${version}) { book { title } } }`;
  expect(await codes(retitle('Forbidden'), reader.as)).toEqual(['FORBIDDEN']);
  expect(await codes(retitle(''), reader.as)).toEqual(['BAD_USER_INPUT']);
  expect(await codes(retitle('Persuasion', 7), reader.as)).toEqual(['VERSION_CONFLICT']);
  expect(await codes(retitle('Persuasion'), reader.as)).toEqual([]);
});

test('a step before the command makes its input, and a repeat gets the first answer', async () => {
  const { id, after } = await add();
  const value = (percent: number) =>
    app.request(
      `mutation { valueBook(bookId: "${id}", percent: ${percent}, commandId: "once") { quoteId book { deposit } } }`,
      {},
      { after },
    );
  expect((await value(0)).errors).toMatchObject([{ extensions: { code: 'BAD_USER_INPUT', field: 'percent' } }]);
  for (let run = 0; run < 4; run++) {
    expect((await value(150)).data.valueBook).toEqual({ quoteId: 'quote-1', book: { deposit: '15.00' } });
  }
});

test('subscribers to a row and to a list hear of a change', async () => {
  const { id, after } = await add({ shelfId: 'watched' });
  const subscriptions = [
    app.subscribe(`subscription { it: book(id: "${id}") { title } }`, {}, { after }),
    app.subscribe('subscription { it: bookChanged(shelfId: "watched") { title } }', {}, { after }),
  ];
  const titles = () => subscriptions.map(({ messages }) => messages.map(({ data }) => data.it.title));
  await eventually(() => expect(titles()).toEqual([['Emma'], ['Emma']]));
  await app.send(book.commands.retitle(id, { title: 'Sanditon' }));
  await eventually(() => expect(titles()).toEqual(Array(2).fill(['Emma', 'Sanditon'])));
});
