import { ApolloClient, gql, HttpLink, InMemoryCache } from '@apollo/client';
import { GraphQLWsLink } from '@apollo/client/link/subscriptions';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { createClient } from 'graphql-ws';
import { RevisionCache, TidemarkLink, type TidemarkLinkOptions } from 'tidemark/client';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { tasksModule } from '../../templates/app/modules/tasks/index.js';

const ROW = '{ id revision title done }';
const ADD_TEXT =
  'mutation ($title: String!) { addTask(input: { title: $title }) { receipt { streamId token replayed } } }';
const ADD = gql(ADD_TEXT);
const FINISH = gql(`mutation ($id: ID!) { finishTask(id: $id) { task ${ROW} } }`);
const TASKS = gql(`query Tasks { tasks { nodes ${ROW} } }`);
const UPDATED = gql(`subscription { taskUpdated ${ROW} }`);
const SLOW_MS = 90_000;

let app: TestApp;
let workers: TestApp;

beforeAll(async () => {
  app = await startTestApp({ modules: [tasksModule], roles: ['gateway'] });
  workers = await app.another({ roles: ['relay', 'projector'] });
  await app.caughtUp();
});
afterAll(() => app?.dispose());

type Network = (send: () => Promise<Response>) => Promise<Response>;

/** A user's client. Each function pushed to `network` stands between it and the gateway for one request. */
async function connect(sub: string, options: TidemarkLinkOptions = {}, gateway = () => app) {
  const headers = { authorization: `Bearer ${await app.token(sub)}` };
  const sent: { at: number; key: string | null; after: string[] }[] = [];
  const network: Network[] = [];
  const http = new HttpLink({
    fetch(_, init) {
      const key = new Headers(init.headers).get('idempotency-key');
      sent.push({ at: Date.now(), key, after: JSON.parse(init.body).extensions.after });
      const send = () => fetch(`${gateway().url}/graphql`, { ...init, headers: { ...init.headers, ...headers } });
      return network.shift()?.(send) ?? send();
    },
  });
  const url = () => `${gateway().url.replace('http', 'ws')}/graphql`;
  const socket = createClient({ url, connectionParams: headers, retryAttempts: 0 });
  const link = new TidemarkLink({ waitMs: 30_000, ...options });
  const client = new ApolloClient({
    link: link.split(({ operationType }) => operationType === 'subscription', new GraphQLWsLink(socket), http),
    cache: new RevisionCache(),
  });
  const list = async () => (await client.query({ query: TASKS, fetchPolicy: 'network-only' })).data.tasks.nodes;
  return {
    ...{ client, link, headers, sent, network, list },
    add: async (title: string) => (await client.mutate({ mutation: ADD, variables: { title } })).data.addTask.receipt,
    titles: async () => (await list()).map(({ title }) => title),
  };
}

/** Holds back the answer to the next request until it is released. */
function holdAnswer(network: Network[]): Promise<() => void> {
  return new Promise((arrived) =>
    network.push(async (send) => {
      const response = await send();
      await new Promise<void>((release) => arrived(release));
      return response;
    }),
  );
}

const loseAnswer: Network = async (send) => {
  await (await send()).text();
  throw new TypeError('Failed to fetch');
};

test('a list that is refetched right after a mutation contains the write, and its token is dropped once settled', async () => {
  const { add, titles, sent, link } = await connect('refetcher');
  const { token } = await add('First');
  expect(await titles()).toEqual(['First']);
  expect(sent.at(-1).after).toEqual([token]);
  expect(link.freshness('Tasks')).toMatchObject({ caughtUp: true, lastAppliedVersion: 1, lagMs: expect.any(Number) });
  await eventually(async () => {
    await titles();
    expect(sent.at(-1).after).toEqual([]);
  }, SLOW_MS);
});

test('a refetch contains the write even when the same query was under way before it', async () => {
  const { add, titles, sent, network } = await connect('poller');
  const held = holdAnswer(network);
  const polled = titles();
  const release = await held;
  await add('During a poll');
  const refetched = titles();
  release();
  expect(await refetched).toEqual(['During a poll']);
  await polled;
  // The poll, the mutation and the poll again. Apollo Client sent nothing for the refetch.
  expect(sent).toHaveLength(3);
});

test('a mutation whose answers are lost is sent again with one Idempotency-Key, and takes effect once', async () => {
  const { add, titles, sent, network } = await connect('unlucky');
  network.push(loseAnswer, loseAnswer);
  expect(await add('Once')).toMatchObject({ replayed: true });
  await add('Another');
  const { key } = sent[0];
  expect(sent.map((request) => request.key)).toEqual([key, key, key, expect.not.stringContaining(key)]);
  expect(await titles()).toEqual(['Another', 'Once']);
});

test('a refusal is not retried, and a failure only as often as allowed', async () => {
  const { add, sent, network } = await connect('refused', { attempts: 2 });
  await expect(add('')).rejects.toMatchObject({ errors: [{ extensions: { code: 'BAD_USER_INPUT' } }] });
  expect(sent).toHaveLength(1);
  network.push(loseAnswer, loseAnswer);
  await expect(add('Lost')).rejects.toThrow('Failed to fetch');
  expect(sent).toHaveLength(3);
});

test('a throttled mutation waits for as long as Retry-After says', async () => {
  const strict = await app.another({ env: { RATE_LIMIT_PER_SECOND: '1' } });
  const { add, sent, network } = await connect('hasty', {}, () => strict);
  let notBefore = Infinity;
  network.push(async (send) => {
    const refusal = (await Promise.all(Array.from({ length: 60 }, send))).find(({ status }) => status === 429);
    expect(refusal.headers.get('retry-after')).toBe('1');
    // Node's timers count from the start of a turn of the event loop.
    await new Promise(setImmediate);
    notBefore = Date.now() + 990;
    return refusal;
  });
  await add('Throttled');
  expect(sent[1].at).toBeGreaterThanOrEqual(notBefore);
  expect(sent[1].key).toBe(sent[0].key);
  await strict.stop();
});

test('a subscription resumes when its gateway is replaced, and gets what it missed', async () => {
  let gateway = await app.another();
  const { client } = await connect('listener', {}, () => gateway);
  const heard: unknown[] = [];
  const subscription = client
    .subscribe({ query: UPDATED })
    .subscribe(({ data, error }) => heard.push(error ?? data.taskUpdated.title));
  await app.data(ADD_TEXT, { title: 'Before' }, { as: { sub: 'listener' } });
  await eventually(() => expect(heard).toContain('Before'), SLOW_MS);
  await gateway.stop();
  await app.data(ADD_TEXT, { title: 'Meanwhile' }, { as: { sub: 'listener' } });
  gateway = await app.another();
  await eventually(() => expect(new Set(heard)).toEqual(new Set(['Before', 'Meanwhile'])), SLOW_MS);
  subscription.unsubscribe();
});

test('an older revision that arrives late does not replace the newer one', async () => {
  const { client, add, list, network } = await connect('overtaken');
  const { streamId: id } = await add('Slow');
  const shown: boolean[] = [];
  await list();
  const subscription = client.subscribe({ query: UPDATED }).subscribe(() => undefined);
  const watching = client
    .watchQuery({ query: TASKS, fetchPolicy: 'cache-only' })
    .subscribe(({ data }) => shown.push(data.tasks.nodes[0].done));
  const held = holdAnswer(network);
  const late = list();
  const release = await held;
  await (await connect('overtaken')).client.mutate({ mutation: FINISH, variables: { id } });
  await eventually(() => expect(shown.at(-1)).toBe(true), SLOW_MS);
  release();
  expect(await late).toMatchObject([{ done: true }]);
  expect(client.readQuery({ query: TASKS }).tasks.nodes).toMatchObject([{ done: true }]);
  expect(shown.slice(shown.indexOf(true))).not.toContain(false);
  subscription.unsubscribe();
  watching.unsubscribe();
});

test('a change of user forgets tokens, rows and freshness, and ends what is under way', async () => {
  const { client, link, headers, add, titles, sent, network } = await connect('leaver');
  await link.setUser('leaver');
  await add('Private');
  await titles();
  const subscription = client.subscribe({ query: UPDATED }).subscribe(() => undefined);
  const held = holdAnswer(network);
  const unanswered = add('Unanswered').catch((error) => error.message);
  const release = await held;

  headers.authorization = `Bearer ${await app.token('arriver')}`;
  await link.setUser('arriver');
  release();
  expect(await unanswered).toBe('The user has changed.');
  expect(subscription.closed).toBe(true);
  expect(link.freshness()).toBeUndefined();
  expect(client.extract()).toEqual({});
  expect(await titles()).toEqual([]);
  expect(sent.at(-1).after).toEqual([]);
});

test('Apollo Client with no link of ours works too', async () => {
  const headers = { authorization: `Bearer ${await app.token('plain')}` };
  const link = new HttpLink({ uri: `${app.url}/graphql`, headers });
  const client = new ApolloClient({ link, cache: new InMemoryCache() });
  await client.mutate({ mutation: ADD, variables: { title: 'Plain' } });
  await app.caughtUp();
  expect((await client.query({ query: TASKS })).data.tasks.nodes).toMatchObject([{ title: 'Plain' }]);
});

test('in an outage a read gives older data marked as such, and only the newest 100 tokens are kept', async () => {
  const { add, titles, link, sent } = await connect('patient', { waitMs: 50 });
  await add('Older');
  await app.caughtUp();
  await workers.stop();
  await add('Newer');
  expect(await titles()).toEqual(['Older']);
  expect(link.freshness('Tasks').caughtUp).toBe(false);

  const tokens: string[] = [];
  for (let count = 0; count < 105; count++) tokens.push((await add('More')).token);
  expect(await titles()).toEqual(['Older']);
  expect(sent.at(-1).after).toEqual(tokens.slice(-100));
}, 240_000);
