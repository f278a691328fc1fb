import { defineModule } from 'tidemark';
import { carrier } from './provider.js';
import { quoteShipping } from './quotes.js';
import { shipOrder } from './reactions.js';
import { ShippingQuotes } from './resolvers.js';
import { shipment } from './shipment.js';

export const shippingModule = defineModule({
  name: 'shipping',
  aggregates: [shipment],
  reactions: [shipOrder],
  responders: [quoteShipping],
  providers: [carrier],
  resolvers: [ShippingQuotes],
});
