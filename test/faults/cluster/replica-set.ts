import mongoose, { type mongo } from 'mongoose';
import { choosePorts, loopback } from '../../../src/local-servers/ports.js';
import { fetchMongod } from '../../../src/local-servers/programs/mongod.js';
import type { Task } from '../../../src/local-servers/server.js';
import { waitFor } from '../wait-for.js';
import { Child } from './child.js';
import type { Site } from './site.js';

const { MongoClient } = mongoose.mongo;

const NAME = 'faults';
/** Small enough to turn over in seconds, and large enough for a member that was killed to catch up. */
const OPLOG_MB = 64;
const FILLER_BYTES = 4 * 1024 * 1024;
const TIMEOUTS = { serverSelectionTimeoutMS: 2000, socketTimeoutMS: 30_000 };

export class ReplicaSet {
  readonly uri: string;
  readonly client: mongo.MongoClient;

  private constructor(readonly members: readonly Child[]) {
    this.uri = `mongodb://${members.map(({ port }) => `${loopback}:${port}`).join(',')}/?replicaSet=${NAME}`;
    this.client = new MongoClient(this.uri, { ...TIMEOUTS, readConcern: { level: 'majority' } });
  }

  static async start(site: Site, task: Task): Promise<ReplicaSet> {
    const { file, args } = await fetchMongod(task);
    const members: Child[] = [];
    for (const name of ['mongod-1', 'mongod-2', 'mongod-3']) {
      const { client: port } = await choosePorts(undefined);
      const options = [
        ...['--replSet', NAME, '--dbpath', site.folder(name), '--bind_ip', loopback, '--port', String(port)],
        ...['--oplogSize', String(OPLOG_MB), '--wiredTigerCacheSizeGB', '0.25', '--nounixsocket', '--quiet'],
        ...['--setParameter', 'diagnosticDataCollectionEnabled=false'],
        ...['--setParameter', 'minSnapshotHistoryWindowInSeconds=30'],
        ...['--setParameter', 'transactionLifetimeLimitSeconds=20'],
        // The oplog is cut, and a restart replays it, only from the last checkpoint.
        ...['--syncdelay', '15'],
      ];
      members.push(new Child(site, name, port, { file, args: [...args, ...options], niceness: 0 }));
    }
    for (const member of members) member.start();
    const config = {
      _id: NAME,
      members: members.map(({ port }, _id) => ({ _id, host: `${loopback}:${port}` })),
      settings: { electionTimeoutMillis: 3000, heartbeatIntervalMillis: 500 },
    };
    await waitFor('the replica set to form', () =>
      on(members[0]!, (client) => client.db('admin').command({ replSetInitiate: config })),
    );
    const set = new ReplicaSet(members);
    await waitFor('the first primary', () => set.client.connect());
    return set;
  }

  primary(): Promise<Child> {
    return waitFor('a primary', async () => {
      const { me } = await this.client.db('admin').command({ hello: 1 });
      return this.members.find(({ port }) => me === `${loopback}:${port}`);
    });
  }

  /** Waits until a write reaches all three members. */
  async whole(): Promise<void> {
    await waitFor('all three members of the replica set', () => this.writeEverywhere(''));
  }

  /** Writes elsewhere until no member's oplog reaches back to the time of the call. */
  async turnOplogOver(): Promise<void> {
    const { operationTime } = await waitFor('the time', () => this.client.db('admin').command({ ping: 1 }));
    const hasForgotten = async (client: mongo.MongoClient): Promise<boolean> => {
      await client.db('admin').command({ fsync: 1 });
      const options = { sort: { $natural: 1 }, projection: { ts: 1 } } as const;
      const oldest = await client.db('local').collection('oplog.rs').findOne({}, options);
      return oldest!.ts.t > operationTime.t + 1;
    };
    await waitFor('the oplog to turn over', async () => {
      for (let count = 0; count < 6; count++) await this.writeEverywhere('x'.repeat(FILLER_BYTES));
      return (await Promise.all(this.members.map((member) => on(member, hasForgotten)))).every(Boolean);
    });
  }

  private writeEverywhere(text: string): Promise<unknown> {
    const filler = this.client.db('filler').collection('filler');
    return filler.replaceOne({}, { text, at: new Date() }, { upsert: true, writeConcern: { w: 3, wtimeoutMS: 5000 } });
  }
}

async function on<Result>({ port }: Child, work: (client: mongo.MongoClient) => Promise<Result>): Promise<Result> {
  const client = new MongoClient(`mongodb://${loopback}:${port}`, { ...TIMEOUTS, directConnection: true });
  try {
    return await work(client);
  } finally {
    await client.close();
  }
}
