import { Access, identifier, objectType, type Context } from 'tidemark';
import { Arg, Ctx, ID, Int, Mutation, Resolver } from 'type-graphql';
import { quote, shippingQuote } from './quotes.js';

const ShippingQuote = objectType('ShippingQuote', quote.extend({ correlationId: identifier() }), {
  expose: ['correlationId', 'productId', 'quantity', 'price'],
});

/** Written by hand, since it sends no command. */
@Resolver()
export class ShippingQuotes {
  @Access('signed-in')
  @Mutation(() => ShippingQuote, {
    description: 'Stores nothing, so it has no receipt. It is a mutation because queries read projections only.',
  })
  async requestShippingQuote(
    @Arg('productId', () => ID) productId: string,
    @Arg('quantity', () => Int) quantity: number,
    @Ctx() { ask }: Context,
  ): Promise<InstanceType<typeof ShippingQuote>> {
    const { correlationId, reply } = await ask(shippingQuote, { productId, quantity });
    return { correlationId, ...reply };
  }
}
