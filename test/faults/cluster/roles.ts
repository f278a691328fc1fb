import { join } from 'node:path';
import { request } from 'undici';
import { choosePorts, loopback } from '../../../src/local-servers/ports.js';
import { waitFor } from '../wait-for.js';
import { Child } from './child.js';
import { Clock } from './clock.js';
import type { Site } from './site.js';

export const ROLES = ['gateway', 'relay', 'projector', 'reactor', 'reconciler'] as const;
export type Role = (typeof ROLES)[number];
type RoleProcess = Child & { readonly clock: Clock };
export type Roles = Readonly<Record<Role, readonly RoleProcess[]>>;

export async function ready(children: readonly Child[]): Promise<void> {
  for (const { name, port } of children) {
    await waitFor(`${name} to be ready`, async () => {
      const url = `http://${loopback}:${port}/health/ready`;
      const { statusCode, body } = await request(url, { signal: AbortSignal.timeout(5000) });
      await body.dump();
      return statusCode === 200;
    });
  }
}

/** Two processes of each role. They get no other settings than these, so they cannot reach the user's own servers. */
export async function startRoles(site: Site, cwd: string, settings: Record<string, string>): Promise<Roles> {
  const start = async (role: Role, copy: number): Promise<RoleProcess> => {
    const { client: port } = await choosePorts(undefined);
    const name = `${role}-${copy}`;
    const clock = new Clock(join(site.folder('clocks'), name));
    const child = new Child(site, name, port, {
      file: process.execPath,
      args: [...clock.nodeOptions, 'bin/tidemark.js', 'start', '--roles', role, '--modules', 'orders,inventory'],
      cwd,
      env: {
        ...settings,
        ...clock.env,
        HOST: loopback,
        PORT: String(port),
        NODE_COMPILE_CACHE: site.folder('compiled'),
      },
    });
    child.start();
    return Object.assign(child, { clock });
  };
  const pairs = ROLES.map(async (role) => [role, [await start(role, 1), await start(role, 2)]]);
  const roles: Roles = Object.fromEntries(await Promise.all(pairs));
  await ready(Object.values(roles).flat());
  return roles;
}
