import { randomUUID } from 'node:crypto';

/** Sends one root field, and gives its value. */
export type Call = (field: string) => Promise<Record<string, unknown>>;

export interface Operation {
  /** What `size` counts, and its large value. The small one is 1. */
  readonly large: readonly [size: number, of: string];
  /** Stores what the fields need. Each is then timed, in this order, as a query, a mutation or a subscription. */
  prepare(size: number, call: Call): Promise<string[]>;
}

const RECEIPT = 'receipt { token }';
const ORDER = 'id status totalAmount items { productName price product { available } } customer { orderCount }';
const COVERAGE = 'id lines { lineId currentLimit status }';
const USER = 'id name accounts { id balance cards { id limit } }';

const list = (size: number, item: (index: number) => string): string =>
  Array.from({ length: size }, (_, index) => item(index)).join(' ');

const times = <Result>(size: number, work: (index: number) => Promise<Result>): Promise<Result[]> =>
  Promise.all(Array.from({ length: size }, (_, index) => work(index)));

const placeOrder = (customer: string, size: number): string =>
  `placeOrder(input: { customerId: "${customer}", items: [${list(size, (index) => `{ productId: "P${index}", productName: "Part", quantity: 1, price: "9.99" }`)}] })`;

const addProduct = (id: string, name = 'Part'): string =>
  `addProduct(input: { productId: "${id}", name: "${name}", price: "9.99", stock: 5 }) { ${RECEIPT} }`;

/** Each mutation's answer waits for the row that it changed, where its payload has one. */
export const OPERATIONS: readonly Operation[] = [
  {
    large: [500, 'lines'],
    async prepare(size, call) {
      const customer = randomUUID();
      const id = (await call(`${placeOrder(customer, size)} { orderId order { id } }`)).orderId as string;
      return [
        `${placeOrder(customer, size)} { order { id } }`,
        `order(id: "${id}") { ${ORDER} }`,
        `orderUpdated(id: "${id}") { ${ORDER} }`,
        `cancelOrder(orderId: "${id}") { order { status } }`,
      ];
    },
  },
  {
    large: [200, 'orders'],
    async prepare(size, call) {
      const id = randomUUID();
      await times(size, () => call(`${placeOrder(id, 1)} { order { customer { id } } }`));
      return [
        `orders(customerId: "${id}", first: ${size}) { nodes { ${ORDER} } }`,
        `customer(id: "${id}") { totalSpent orders(first: ${size}) { nodes { id } } }`,
        `customerOrdersUpdated(customerId: "${id}") { id status }`,
        `customerUpdated(id: "${id}") { totalSpent }`,
      ];
    },
  },
  {
    large: [200, 'products or events'],
    async prepare(size, call) {
      const id = randomUUID();
      const addStock = `addStock(productId: "${id}", quantity: 1) { product { available } }`;
      await times(size, (index) => call(addProduct(index === 0 ? id : randomUUID())));
      await times(size, () => call(addStock));
      return [
        addProduct(randomUUID(), 'P'.repeat(size)),
        addStock,
        `product(id: "${id}") { name available }`,
        `products(first: ${size}) { nodes { name available } }`,
        `requestShippingQuote(productId: "${id}", quantity: ${size}) { price }`,
      ];
    },
  },
  {
    large: [1000, 'lines'],
    prepare(size) {
      const id = randomUUID();
      const [policy, payload] = [`policyId: "${id}"`, '{ coverage { id } }'];
      const endorsement = 'effectiveDate: "2024-03-01", endorsementType: "COVERAGE_INCREASE"';
      return Promise.resolve([
        `issuePolicy(input: { ${policy}, lines: [${list(size, (index) => `{ lineId: "L${index}", limit: 100 }`)}] }) ${payload}`,
        `submitPolicyEndorsement(input: { ${policy}, ${endorsement}, lines: [${list(size, (index) => `{ lineId: "L${index}", limitDelta: 5 }`)}] }) ${payload}`,
        `lapseCoverage(${policy}, lineId: "L0") ${payload}`,
        `policyCoverage(${policy}) { ${COVERAGE} }`,
        `policyCoverageUpdated(${policy}) { ${COVERAGE} }`,
      ]);
    },
  },
  {
    large: [500, 'words'],
    prepare: (size) =>
      Promise.resolve([
        `publishText(text: "${list(size, (index) => `word${index}`)}") { ${RECEIPT} }`,
        'wordCount(word: "word0") { count }',
        `topWords(first: ${size}) { word count }`,
      ]),
  },
  {
    large: [50, 'cards'],
    async prepare(size, call) {
      const add = async (field: string): Promise<string> => (await call(`${field} { id user { id } }`)).id as string;
      const user = await add('registerBankUser(name: "Ann")');
      const account = await add(`openBankAccount(userId: "${user}", type: SAVINGS)`);
      const issue = `issueBankCard(accountId: "${account}", type: DEBIT, limit: 100)`;
      const [card] = await times(size, () => add(issue));
      const changes = [
        'registerBankUser(name: "Bob")',
        `renameBankUser(userId: "${user}", name: "Anna")`,
        `openBankAccount(userId: "${user}", type: LOAN)`,
        `setBankAccountNotes(accountId: "${account}", notes: "Joint")`,
        issue,
        `setBankCardLimit(cardId: "${card}", limit: 200)`,
        `setBankCardControls(cardId: "${card}", controls: { frozen: true })`,
        `removeBankCardControls(cardId: "${card}")`,
        `removeBankCard(cardId: "${card}")`,
        `closeBankAccount(accountId: "${account}")`,
        `removeBankUser(userId: "${user}")`,
      ];
      return [
        `bankUser(id: "${user}") { ${USER} }`,
        `bankUserUpdated(id: "${user}") { ${USER} }`,
        `bankAccounts(userId: "${user}") { id cards { id } }`,
        `bankCards(accountId: "${account}") { id limit }`,
        ...changes.map((field) => `${field} { user { id } }`),
      ];
    },
  },
];
