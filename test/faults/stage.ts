import { randomBytes } from 'node:crypto';
import type { Span, WrongClocks } from './check/history.js';
import { Gateways } from './clients/gateways.js';
import { Load } from './clients/load.js';
import { copyApp } from './cluster/app-copy.js';
import { Brokers } from './cluster/brokers.js';
import { ReplicaSet } from './cluster/replica-set.js';
import { ready, startRoles, type Roles } from './cluster/roles.js';
import type { Site } from './cluster/site.js';
import { Archive } from './evidence/archive.js';
import type { Guard } from './guards.js';
import { waitFor } from './wait-for.js';

/** All that a fault can act on. */
export interface Stage {
  readonly mongo: ReplicaSet;
  readonly kafka: Brokers;
  readonly roles: Roles;
  readonly load: Load;
  readonly archive: Archive;
  readonly spans: Span[];
  readonly wrongClocks: WrongClocks[];
  readonly struck: string[];
  readonly probe: Gateways;
}

export async function setStage(site: Site, seed: number, without: Guard | undefined): Promise<Stage> {
  const app = site.folder('app');
  await copyApp(app, without);
  const task = { progress: console.log, signal: new AbortController().signal };
  const [mongo, kafka] = await Promise.all([ReplicaSet.start(site, task), Brokers.start(site, task)]);
  const secret = randomBytes(32).toString('hex');
  const roles = await startRoles(site, app, {
    MONGODB_URI: mongo.uri,
    KAFKA_BROKERS: kafka.addresses.join(','),
    KAFKA_PARTITIONS: '3',
    KAFKA_REPLICATION_FACTOR: '3',
    JWT_SECRET: secret,
    // No payments module runs, so every order would otherwise time out.
    ORDER_STEP_DEADLINE_MS: String(24 * 60 * 60 * 1000),
  });
  const gatewaysAs = (user: string): Promise<Gateways> => Gateways.as(user, secret, roles.gateway);
  const [load, archive] = [new Load(seed, gatewaysAs), new Archive(kafka)];
  return {
    mongo,
    kafka,
    roles,
    load,
    archive,
    spans: [],
    wrongClocks: [],
    struck: [],
    probe: await gatewaysAs('probe'),
  };
}

/** Waits until a gateway says that every projection has all that was acknowledged before the call. */
export async function fresh({ probe }: Stage, among: 'some' | 'every' = 'some'): Promise<void> {
  const since = Date.now();
  await waitFor('the projections to catch up', async () => {
    const replies = await Promise.all(probe.addresses().map((address) => probe.post(address, '{ __typename }')));
    return replies[among](({ freshness }) => (freshness?.asOf ?? 0) > since);
  });
}

export async function recovered(stage: Stage): Promise<void> {
  await Promise.all([stage.mongo.whole(), stage.kafka.whole(), ready(Object.values(stage.roles).flat())]);
  await Promise.all([stage.load.finish('commands'), fresh(stage, 'every')]);
}
