import { setTimeout } from 'node:timers/promises';
import { whileDead, whileFrozen } from '../cluster/child.js';
import type { Stage } from '../stage.js';
import type { Fault } from './fault.js';

const UNREPLICATED_MS = 700;
const AWAY_MS = 2000;

/** The secondaries are held still first, so the primary dies with writes that it alone has. */
export const killPrimary: Fault = {
  needs: ['mongo'],
  times: 4,
  failsRequests: true,
  async strike({ mongo, load }) {
    const primary = await mongo.primary();
    const secondaries = mongo.members.filter((member) => member !== primary);
    await whileFrozen(secondaries, () => setTimeout(UNREPLICATED_MS).then(() => primary.end('SIGKILL')));
    await whileDead([primary], () => mongo.primary().then(() => load.acknowledge(10)));
  },
};

/** MongoDB stays away until the requests have their answers, so that its return cannot be what ends a hang. */
async function outage({ load, spans }: Stage): Promise<void> {
  const from = Date.now();
  await setTimeout(AWAY_MS);
  await load.finish('requests');
  await setTimeout(AWAY_MS);
  const probedUntil = Date.now();
  await load.finish('requests');
  spans.push({ kind: 'mongo-away', from, probedUntil, to: Date.now() });
}

export const mongoAway: Fault = {
  needs: 'everything',
  times: 1,
  failsRequests: true,
  strike: (stage) => whileDead(stage.mongo.members, () => outage(stage)),
};

/** As behind a broken network, connections stay open and nothing answers. */
export const mongoSilent: Fault = {
  needs: 'everything',
  times: 1,
  failsRequests: true,
  strike: (stage) => whileFrozen(stage.mongo.members, () => outage(stage)),
};

/** The relays lose their place in the log, and a gateway its place in the feed of rows. */
export const loseResumePoint: Fault = {
  needs: 'everything',
  times: 1,
  failsRequests: true,
  strike({ mongo, roles, load }, { random }) {
    const stop = random.pick([whileDead, whileFrozen]);
    return stop(roles.relay, async () => {
      await load.acknowledge(20);
      await whileFrozen([random.pick(roles.gateway)], () => mongo.turnOplogOver());
    });
  },
};
