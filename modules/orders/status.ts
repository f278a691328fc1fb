import { z } from 'zod';
import type { OrderState } from './progress.js';

export const orderStatus = z
  .enum(['PLACED', 'INVENTORY_RESERVED', 'PAYMENT_PROCESSING', 'COMPLETED', 'COMPENSATING', 'FAILED', 'CANCELLED'])
  .meta({ title: 'OrderStatus', description: 'PLACED is the pending state: stored, with nothing reserved yet.' });

export type OrderStatus = z.infer<typeof orderStatus>;

/** The status that the aggregate's state stands for. The audit holds the projection to it. */
export function statusOf({ phase, step }: OrderState): OrderStatus {
  if (phase === 'under-way')
    return step === 'placed' ? 'PLACED' : step === 'reserved' ? 'INVENTORY_RESERVED' : 'PAYMENT_PROCESSING';
  if (phase === 'stopping-shipment' || phase === 'compensating') return 'COMPENSATING';
  return phase === 'completed' ? 'COMPLETED' : phase === 'failed' ? 'FAILED' : 'CANCELLED';
}
