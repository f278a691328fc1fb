import { inspect, types } from 'node:util';
import { z } from 'zod';
import { hasRole, type Actor } from '../../model/actor.js';
import { SetupError } from '../../errors.js';

/**
 * Who may use a field: anyone, anyone with a JWT, those with one of some roles, or those for whom a function of the
 * caller and the field's arguments returns true. An admin passes every rule.
 */
export type AccessRule =
  'public' | 'signed-in' | { readonly roles: readonly string[] } | ((actor: Actor, args: never) => boolean);

const wellFormed = z.union([
  z.enum(['public', 'signed-in']),
  z.strictObject({ roles: z.array(z.string().min(1)) }),
  z.custom((rule) => typeof rule === 'function' && !types.isAsyncFunction(rule)),
]);

/** Types are not checked when an app runs, and a rule that is misread would let the wrong callers in. */
export function checkRule(rule: unknown, place: string): void {
  if (wellFormed.safeParse(rule).success) return;
  throw new SetupError(
    `Expected the @Access of ${place} to be 'public', 'signed-in', { roles: ['name'] } or a function that is not async; got ${inspect(rule)}.`,
  );
}

export function allows(rule: AccessRule, actor: Actor, args: unknown): boolean {
  if (rule === 'public' || hasRole(actor)) return true;
  if (actor.sub === null) return false;
  if (typeof rule !== 'function') return rule === 'signed-in' || hasRole(actor, ...rule.roles);
  const verdict: unknown = rule(actor, args as never);
  // A promise counts as a refusal. Nothing awaits it, so its rejection would end the process.
  if (types.isPromise(verdict)) verdict.catch(() => undefined);
  return verdict === true;
}
