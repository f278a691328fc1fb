import { defineModule } from 'tidemark';
import { product } from './product.js';
import { products } from './products.js';
import { holdStock } from './reactions.js';
import { reservation } from './reservation.js';
import { productResolvers } from './resolvers.js';

export const inventoryModule = defineModule({
  name: 'inventory',
  aggregates: [product, reservation],
  projections: [products],
  reactions: [holdStock],
  resolvers: [productResolvers],
  demoData: [
    product.commands.addProduct('PROD-100', { name: 'Mechanical Keyboard', price: '129.99', stock: 1000 }),
    product.commands.addProduct('PROD-200', { name: 'USB-C Cable', price: '12.99', stock: 5000 }),
  ],
});
