import { SetupError } from '../errors.js';

export const ROLES = ['gateway', 'relay', 'projector', 'reactor', 'reconciler'] as const;
export type Role = (typeof ROLES)[number];

export function parseRoles(names: readonly string[] = ROLES): ReadonlySet<Role> {
  const unknown = names.find((name) => !ROLES.includes(name as Role));
  if (unknown !== undefined || names.length === 0) {
    throw new SetupError(`There is no role named "${unknown ?? ''}"; expected some of ${ROLES.join(', ')}.`);
  }
  return new Set(names as Role[]);
}
