import { list, mutation, objectType, resolversFor, row } from 'tidemark';
import { product } from './product.js';
import { products } from './products.js';

export const Product = objectType('Product', products, { expose: ['name', 'price', 'available', 'reserved', 'sold'] });

const forAdmins = { id: 'productId', access: { roles: ['admin'] } };

export const productResolvers = resolversFor(Product, {
  access: 'signed-in',
  query: { product: row(), products: list('byName', { description: 'The catalogue, by name.' }) },
  mutation: {
    addProduct: mutation(product.commands.addProduct, { ...forAdmins, input: true }),
    addStock: mutation(product.commands.addStock, { ...forAdmins, expectedVersion: true }),
  },
});
