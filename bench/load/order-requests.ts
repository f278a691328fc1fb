import { once } from '../../dist/concurrency/retry.js';
import { CUSTOMERS, sampleOrder } from '../data/orders.js';
import { customerBearers } from './callers.js';
import { operation, type Request } from './client.js';

export const ORDER_FIELDS =
  'id customerId status totalAmount placedAt lastAppliedVersion items { productId productName quantity price }';

export const readOrder = operation(`query ReadOrder($id: ID!) { order(id: $id) { ${ORDER_FIELDS} } }`);

const placeOrder = operation(
  'mutation PlaceOrder($input: PlaceOrderInput!) { placeOrder(input: $input) { orderId status totalAmount } }',
);

/** Gives ready-made requests, where that of an index is by the customer of that index. Each one sent is a new order. */
export const orderPlacements = once(async (): Promise<(index: number) => Request> => {
  const bearers = await customerBearers();
  const requests = Array.from({ length: 2 * CUSTOMERS }, (_, index) => {
    const { customerId, items, totalAmount } = sampleOrder(index);
    return {
      authorization: bearers.get(customerId)!,
      body: Buffer.from(placeOrder({ input: { customerId, items } })),
      expected: ['"orderId":"ORD-', `"totalAmount":"${totalAmount}"`],
    };
  });
  return (index) => requests[index % requests.length]!;
});
