import { readJwtSettings } from '../../dist/app/settings.js';
import { signJwt } from '../../dist/gateway/authenticate.js';
import { once } from '../../dist/concurrency/retry.js';
import { customerId, CUSTOMERS } from '../data/orders.js';

const OPERATORS = 100;

export async function bearer(env: NodeJS.ProcessEnv, sub: string, roles: readonly string[] = []): Promise<string> {
  return `Bearer ${await signJwt({ ...readJwtSettings(env), secret: env.JWT_SECRET! }, sub, roles, '1d')}`;
}

export function adminBearer(env = process.env): Promise<string> {
  return bearer(env, 'operator', ['admin']);
}

/** Gives the token of one of many admins. A gateway limits each caller, so load that needs the role is spread over them. */
export const operatorBearers = once(async (): Promise<(index: number) => string> => {
  const signing = Array.from({ length: OPERATORS }, (_, index) => bearer(process.env, `operator-${index}`, ['admin']));
  const bearers = await Promise.all(signing);
  return (index) => bearers[index % OPERATORS]!;
});

/** Each customer's own token, by id. */
export const customerBearers = once(async (): Promise<ReadonlyMap<string, string>> => {
  const ids = Array.from({ length: CUSTOMERS }, (_, index) => customerId(index));
  return new Map(await Promise.all(ids.map(async (id) => [id, await bearer(process.env, id)] as const)));
});
