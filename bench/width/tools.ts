/** Given the id of an order, which is also its correlation id. */
type WithOrder = (id: string) => string;

/** Fields of `/admin/graphql`. A whole rebuild or reconciliation is timed as a command of the program. */
export const ADMIN_FIELDS: Record<string, WithOrder> = {
  status: () => '{ status { projections { lagEvents drift } outboxes { backlog } deadLetters } }',
  modules: () => '{ modules { name } }',
  topics: () => '{ topics { name partitions { high } } }',
  groups: () => '{ groups { name lag } }',
  records: () => '{ records(topic: "order-events", partition: 0) { records { value } } }',
  stream: (id) => `{ stream(aggregate: "order", id: "${id}") { events { data } projections { behind } } }`,
  rowsOfStream: (id) => `{ rowsOfStream(aggregate: "order", id: "${id}") { row } }`,
  trace: (id) => `{ trace(correlationId: "${id}") { events { data } } }`,
  deadLetters: () => '{ deadLetters { id } }',
  redrive: () => 'mutation { redrive { key } }',
  discard: () => 'mutation { discard(ids: []) { key } }',
};

/** By page of the console, its route and a selector that matches once it shows its data. */
export const CONSOLE_PAGES: Record<string, (id: string) => readonly [route: string, shown: string]> = {
  pipeline: () => ['', '[aria-label="Projection orders"]'],
  projections: () => ['projections', '[aria-label="orders"]'],
  topics: () => ['topics', 'nav[aria-label="Topics"]'],
  'dead letters': () => ['dead-letters', 'text=There are no dead letters.'],
  trace: (id) => [`trace?aggregate=order&id=${id}`, '[aria-label="Rows of orders"]'],
};

export const COMMANDS = [
  '--help',
  'token --sub ann',
  'schema --check',
  'servers status',
  'status --modules orders',
  'dead-letters list',
];

/** Their time grows with the data. */
export const LONG_COMMANDS = ['reconcile --modules orders', 'rebuild orders'];
