import fastify from 'fastify';
import mercurius, { type IResolvers } from 'mercurius';
import type { Actor } from '../../../dist/model/actor.js';
import { actorOf, address } from '../baseline/host.js';
import { typeDefs } from './schema.js';

declare module 'mercurius' {
  interface MercuriusContext {
    actor: Actor;
  }
}

/** Listens with Mercurius, which compiles an operation the second time that it is sent. */
export async function serveMercurius(resolvers: IResolvers): Promise<void> {
  const app = fastify();
  await app.register(mercurius, {
    schema: typeDefs,
    jit: 1,
    context: async (request) => ({ actor: await actorOf(request.headers.authorization) }),
    resolvers,
  });
  await app.listen(address);
}
