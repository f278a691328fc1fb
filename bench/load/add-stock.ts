import { stopwatch } from '../harness/stopwatch.js';
import { until } from '../harness/until.js';
import { adminBearer, operatorBearers } from './callers.js';
import { operation, withClient } from './client.js';
import { closedLoop, type Pressure } from './pacing.js';
import { defineWorkload } from './workload.js';

const MAX_QUANTITY = 9;

const addProduct = operation(
  'mutation AddProduct($input: AddProductInput!) { addProduct(input: $input) { receipt { version } } }',
);
const addStock = operation(
  'mutation AddStock($id: ID!, $quantity: Int!) { addStock(productId: $id, quantity: $quantity) { receipt { version } } }',
);
const readProduct = operation('query ReadProduct($id: ID!) { product(id: $id) { available } }');

interface Options extends Pressure {
  readonly url: string;
  readonly productId: string;
}

/**
 * Adds stock to one product, which it makes if need be. It waits for the product's row to show exactly what was added,
 * so a lost or doubled command is an error. The times are to the last answer, and to that row.
 */
export default defineWorkload(import.meta.url, ({ url, productId: id, ...pressure }: Options) =>
  withClient(url, async (send) => {
    const [authorization, operator] = [await adminBearer(), await operatorBearers()];
    const command = (body: string, index = 0): Promise<string> =>
      send({ authorization: operator(index), body, expected: ['"version":'] });
    const available = async (): Promise<number> =>
      Number(/"available":(\d+)/.exec(await send({ authorization, body: readProduct({ id }), expected: [] }))?.[1]);

    let stock = await available();
    if (Number.isNaN(stock)) {
      stock = 1;
      await command(addProduct({ input: { productId: id, name: 'Keyboard', price: '129.99', stock } }));
    }
    const bodies = Array.from({ length: MAX_QUANTITY }, (_, index) => addStock({ id, quantity: index + 1 }));
    const elapsed = stopwatch();
    const done = await closedLoop(pressure, (index) => {
      stock += (index % MAX_QUANTITY) + 1;
      return command(bodies[index % MAX_QUANTITY]!, index);
    });
    await until(`a stock of ${stock}`, async () => (await available()) === stock, { everyMs: 5 });
    return { ...done, projectedSeconds: elapsed() };
  }),
);
