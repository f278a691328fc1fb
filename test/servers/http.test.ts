import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { auditServer } from 'graphql-http';
import { startTestApp, type TestApp } from 'tidemark/testing';
import { cardsModule } from '../support/cards.js';
import { ADD, COUNTER, COUNTER_UPDATED, countersModule } from '../support/counters.js';
import { codesOf, storedVersions } from '../support/inspect.js';

let app: TestApp;

beforeAll(async () => {
  const env = { LOG_LEVEL: 'silent', CORS_ORIGINS: 'https://shop.example' };
  app = await startTestApp({ modules: [countersModule, cardsModule], roles: ['gateway'], env });
});
afterAll(() => app.dispose());

async function post(body: unknown, headers = {}): Promise<{ status: number; body: any }> {
  const response = await fetch(`${app.url}/graphql`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
  return { status: response.status, body: JSON.parse(await response.text()) };
}

test('every MUST and SHOULD audit of graphql-http passes', async () => {
  const audits = (await auditServer({ url: `${app.url}/graphql` })).filter(({ name }) => !name.startsWith('MAY'));
  expect(audits.length).toBeGreaterThan(30);
  expect(
    audits.filter(({ status }) => status !== 'ok').map(({ id, name, reason }: any) => `${id} ${name}: ${reason}`),
  ).toEqual([]);
});

test.each([
  ['a syntax error', { query: '{' }, 'GRAPHQL_PARSE_FAILED'],
  ['an unknown field', { query: '{ nothing }' }, 'GRAPHQL_VALIDATION_FAILED'],
  ['a variable of the wrong type', { query: COUNTER, variables: { id: [] } }, 'BAD_USER_INPUT'],
  ['an unknown operation', { query: 'query A { __typename }', operationName: 'B' }, 'OPERATION_RESOLUTION_FAILURE'],
])('%s is a 400 for a client that can read one, and a 200 for an older client', async (_, request, code) => {
  const body = { errors: [{ extensions: { code, retryable: false } }], extensions: { freshness: {} } };
  expect(await post(request, { accept: 'application/graphql-response+json' })).toMatchObject({ status: 400, body });
  expect(await post(request, { accept: 'application/json' })).toMatchObject({ status: 200, body });
});

test.each([
  ['a body that is not JSON', '{', 400, 'BAD_REQUEST'],
  ['a body with no query', { variables: {} }, 400, 'BAD_REQUEST'],
  ['a subscription', { query: COUNTER_UPDATED, variables: { id: 'a' } }, 400, 'BAD_REQUEST'],
  ['a batch', [{ query: '{ __typename }' }], 400, 'BAD_REQUEST'],
  ['a body over 2 MiB', { query: ' '.repeat(2 ** 21) }, 413, 'TOO_LARGE'],
])('%s is refused', async (_, request, status, code) => {
  const body = { errors: [{ extensions: { code, retryable: false } }], extensions: { freshness: {} } };
  expect(await post(request)).toMatchObject({ status, body });
});

test('a repeated request gets the answer that Apollo Server gave to its first', async () => {
  const ann = `Bearer ${await app.token('ann')}`;
  const ask = async (nonce: string, fields: object, headers: object): Promise<unknown> => {
    const query = `query A($name: String!) { greeting(name: $name) } query B { __typename } # ${nonce}`;
    const response = await fetch(`${app.url}/graphql`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: ann, ...headers },
      body: JSON.stringify({ query, operationName: 'A', variables: { name: 'ann' }, ...fields }),
    });
    return [response.status, response.headers.get('content-type'), await response.text()];
  };
  const strict = { accept: 'application/graphql-response+json' };
  const variants = [
    [{}, {}],
    [{}, strict],
    [{}, { accept: 'image/png' }],
    [{}, { authorization: '' }],
    [{ operationName: 'B' }, {}],
    [{ operationName: null }, strict],
    [{ operationName: ['A'] }, {}],
    [{ variables: { name: 'bob' } }, {}],
    [{ variables: { name: 7 } }, strict],
    [{ variables: [] }, {}],
    [{ variables: '{}' }, {}],
    [{ extensions: { wait: -1 } }, strict],
    [{ extensions: { persistedQuery: { version: 2 } } }, {}],
  ];
  for (const headers of [{}, strict]) await ask('known', {}, headers);
  for (const [index, [fields, headers]] of variants.entries()) {
    const first = await ask(`new ${index}`, fields, headers);
    expect([await ask('known', fields, headers), await ask('known', fields, headers)]).toEqual([first, first]);
  }
});

test('a repeated mutation that ends with an error is run once', async () => {
  const query =
    'mutation ($id: ID!, $other: ID!) { a: add(id: $id, amounts: [1]) { receipt { version } } b: add(id: $other, amounts: [1]) { receipt { version } } }';
  expect(codesOf(await app.request(query, { id: 'once', other: 'fine' }))).toEqual([]);
  expect(codesOf(await app.request(query, { id: 'once', other: ' ' }))).toEqual(['BAD_USER_INPUT']);
  expect(await storedVersions(app, 'counter', 'once')).toEqual([1, 2]);
});

test('an operation gives the same errors once it is compiled, with unexpected ones masked', async () => {
  for (let run = 0; run < 4; run++) {
    expect((await app.request('{ broken }')).errors).toEqual([
      {
        message: 'Internal server error.',
        locations: [{ line: 1, column: 3 }],
        path: ['broken'],
        extensions: { code: 'INTERNAL_SERVER_ERROR', retryable: false },
      },
    ]);
    for (const amounts of [
      [1, 2 ** 31],
      [1, 1.5],
      [1, '2'],
      [1, null],
    ]) {
      expect((await app.request(ADD, { id: 'a', amounts })).errors).toMatchObject([
        { extensions: { code: 'BAD_USER_INPUT', field: 'amounts[1]' } },
      ]);
    }
    expect((await app.request(ADD, { id: ' ' })).errors).toMatchObject([{ extensions: { field: 'id' } }]);
  }
});

test('GET runs a query that a form could not have sent, and never a mutation', async () => {
  const get = (query: string, headers = {}): Promise<Response> =>
    fetch(`${app.url}/graphql?${new URLSearchParams({ query })}`, { headers });
  const preflighted = { 'apollo-require-preflight': 'true' };
  expect((await get('{ __typename }', preflighted)).status).toBe(200);
  expect((await get('{ __typename }')).status).toBe(400);
  expect((await get('mutation { add(id: "a", amounts: [1]) { __typename } }', preflighted)).status).toBe(405);
});

test('only the pages of CORS_ORIGINS may call the gateway', async () => {
  const allowed = async (origin: string): Promise<string | null> => {
    const { headers } = await fetch(`${app.url}/graphql`, { method: 'OPTIONS', headers: { origin } });
    return headers.get('access-control-allow-origin');
  };
  expect(await allowed('https://shop.example')).toBe('https://shop.example');
  expect(await allowed('https://other.example')).toBeNull();
});

test('fragments that multiply are refused before they run', async () => {
  const levels = Array.from({ length: 20 }, (_, n) => `fragment F${n} on Query { ...F${n + 1} ...F${n + 1} }`);
  const response = await app.request(`{ ...F0 } ${levels.join(' ')} fragment F20 on Query { __typename }`);
  expect([response.data, codesOf(response)[0]]).toEqual([undefined, 'TOO_LARGE']);
});
