import { whileDead, whileFrozen, type Child } from '../cluster/child.js';
import { ready, ROLES, type Role } from '../cluster/roles.js';
import { readRelayHolders } from '../evidence/stored.js';
import { fresh, type Stage } from '../stage.js';
import { waitFor } from '../wait-for.js';
import type { Fault } from './fault.js';

export function killRole(role: Role, times: number): Fault {
  return {
    needs: [role],
    times,
    failsRequests: role === 'gateway',
    async strike({ roles, load }, { random }) {
      await waitFor('a request to be under way', () => load.ledger.underWay.commands.size > 0, 1);
      await whileDead([random.pick(roles[role])], () => load.acknowledge(10));
    },
  };
}

/** A lease does not say which process holds it, so if stopping one relay moves no lease, the other is stopped. */
function stopLeaseHolder(stop: (children: Child[], work: () => Promise<void>) => Promise<void>): Fault['strike'] {
  return async (stage, { random }) => {
    const holders = (): Promise<string> => waitFor('the leases', () => readRelayHolders(stage.mongo.client));
    for (const relay of random.shuffle(stage.roles.relay)) {
      const before = await holders();
      await stop([relay], () => fresh(stage));
      if ((await holders()) !== before) return;
    }
  };
}

export const killRelay: Fault = { needs: ['relay'], times: 4, strike: stopLeaseHolder(whileDead) };
export const freezeRelay: Fault = { needs: ['relay'], times: 4, strike: stopLeaseHolder(whileFrozen) };

/** The projections can catch up only once the other projector has been given the frozen one's partitions. */
export const freezeProjector: Fault = {
  needs: ['projector'],
  times: 4,
  strike: (stage, { random }) => whileFrozen([random.pick(stage.roles.projector)], () => fresh(stage)),
};

async function restart(stage: Stage, copy: number): Promise<void> {
  const children = ROLES.map((role) => stage.roles[role][copy]!);
  await Promise.all(children.map((child) => child.end('SIGTERM').then(() => child.start())));
  await ready(children);
}

export const rollingRestart: Fault = {
  needs: 'everything',
  times: 1,
  failsRequests: true,
  async strike(stage) {
    const from = Date.now();
    for (const copy of [0, 1]) await restart(stage, copy);
    const probedUntil = Date.now();
    await stage.load.finish('commands');
    stage.spans.push({ kind: 'rolling-restart', from, probedUntil, to: Date.now() });
  },
};
