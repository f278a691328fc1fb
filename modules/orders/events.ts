import { defineEvents, money } from 'tidemark';
import { z } from 'zod';

export const item = z.object({ productId: z.string(), productName: z.string(), quantity: z.int(), price: money() });
const ending = { customerId: z.string(), totalAmount: money() };

/** Every order ends with exactly one of OrderCompleted, OrderFailed and OrderCancelled. */
export const orderEvents = defineEvents('order', {
  OrderPlaced: z.object({ ...ending, items: z.array(item), paymentMethod: z.string().nullable() }),
  OrderStockReserved: z.object({}),
  OrderPaymentStarted: z.object({}),
  OrderPaid: z.object({}),
  /** From here on the order cannot be cancelled, so it may be shipped. */
  OrderReleased: z.object({ customerId: z.string() }),
  OrderCompleted: z.object({ ...ending, trackingNumber: z.string() }),

  /** The shipment must be stopped. Only once it is does compensation begin. */
  OrderShippingOverdue: z.object({}),
  /** Whatever was done for the order, or is still to succeed, must be undone. */
  OrderCompensating: z.object({ reason: z.string() }),
  OrderStepUndone: z.object({ step: z.enum(['stock', 'payment']) }),
  OrderFailed: z.object({ ...ending, reason: z.string() }),
  /** Like OrderCompensating, it asks for everything to be undone. */
  OrderCancelled: z.object(ending),
});
