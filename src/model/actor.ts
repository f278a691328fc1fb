import { forbidden, TidemarkError } from '../errors.js';

/** Who is calling. `sub` is null for a caller with no JWT. */
export interface Actor {
  readonly sub: string | null;
  readonly roles: readonly string[];
}

export const anonymous: Actor = { sub: null, roles: [] };

/** True for an actor with any of these roles. An admin has them all. */
export function hasRole(actor: Actor, ...roles: readonly string[]): boolean {
  return actor.roles.some((role) => role === 'admin' || roles.includes(role));
}

/** The error for an actor who is turned away. */
export function refusal(actor: Actor): TidemarkError {
  return actor.sub === null ? new TidemarkError('UNAUTHENTICATED', 'Send a bearer token.') : forbidden();
}

/** Throws unless the actor is this owner or an admin. */
export function requireOwner(actor: Actor, owner: string): void {
  if (actor.sub !== owner && !hasRole(actor)) throw refusal(actor);
}
