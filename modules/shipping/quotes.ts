import { defineRequest, fromCents, identifier, money, rejected, respondTo } from 'tidemark';
import { z } from 'zod';

const FIRST_UNIT_CENTS = 499n;
const FURTHER_UNIT_CENTS = 125n;
const MAX_UNITS = 10_000;

const question = z.object({ productId: identifier(), quantity: z.int().positive('expected 1 or more') });
export const quote = question.extend({ price: money() });

export const shippingQuote = defineRequest({
  topic: 'shipping-quote-requests',
  request: question,
  reply: quote,
});

export const quoteShipping = respondTo(shippingQuote, ({ productId, quantity }) => {
  if (quantity > MAX_UNITS) throw rejected('TOO_MANY_UNITS', `One shipment holds at most ${MAX_UNITS} units.`);
  return { productId, quantity, price: fromCents(FIRST_UNIT_CENTS + FURTHER_UNIT_CENTS * BigInt(quantity - 1)) };
});
