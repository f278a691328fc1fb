import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isListening, loopback } from './ports.js';
import { fetchMongod } from './programs/mongod.js';
import type { Server } from './server.js';

const replicaSet = 'tidemark';
const notYetInitialized = 94;
const notInOwnConfiguration = 93;

const parameters = {
  // Each collection and index is an open file. By default an idle one stays open for ten minutes and a dropped one
  // for five, which is long enough for a test run to reach the limit on open files.
  wiredTigerFileHandleCloseIdleTime: 30,
  wiredTigerFileHandleCloseScanInterval: 5,
  minSnapshotHistoryWindowInSeconds: 60,
  // A killed projector's open transaction holds its shared rows for this long.
  transactionLifetimeLimitSeconds: 20,
  // Tests provoke write-concern errors and lost answers through fail points.
  enableTestCommands: 1,
  diagnosticDataCollectionEnabled: false,
  shutdownTimeoutMillisForSignaledShutdown: 0,
};

/** A replica set of one member, since change streams and transactions need one. */
export const mongodb: Server = {
  title: 'MongoDB',
  stopSignal: 'SIGTERM',
  address: ({ ports }) => `mongodb://${loopback}:${ports.client}/?replicaSet=${replicaSet}`,

  async prepare({ folder, ports }, task) {
    const { file, args } = await fetchMongod(task);
    const data = join(folder, 'data');
    await mkdir(data, { recursive: true });
    return {
      file,
      args: [
        ...args,
        ...['--replSet', replicaSet, '--dbpath', data, '--oplogSize', '1024', '--wiredTigerCacheSizeGB', '1'],
        ...['--bind_ip', loopback, '--port', String(ports.client), '--nounixsocket', '--quiet'],
        ...Object.entries(parameters).flatMap(([name, value]) => ['--setParameter', `${name}=${value}`]),
      ],
    };
  },

  isReady: async ({ ports }) => (await isListening(ports.client)) && becomePrimary(`${loopback}:${ports.client}`),
};

/** Takes the next step towards being primary, and says whether the member already is. */
async function becomePrimary(host: string): Promise<boolean> {
  // Loaded late, so that `servers status` does not pay for it.
  const { mongo } = (await import('mongoose')).default;
  const timeouts = { serverSelectionTimeoutMS: 2000, socketTimeoutMS: 20_000 };
  const client = new mongo.MongoClient(`mongodb://${host}`, { directConnection: true, ...timeouts });
  const admin = client.db('admin');
  const config = { _id: replicaSet, version: 1, members: [{ _id: 0, host }] };
  try {
    if ((await admin.command({ hello: 1 })).isWritablePrimary === true) return true;
    await admin.command({ replSetGetStatus: 1 }).catch(async (error: { code?: number }) => {
      if (error.code === notYetInitialized) await admin.command({ replSetInitiate: config });
      // The stored configuration names the port of the last run.
      else if (error.code === notInOwnConfiguration) await admin.command({ replSetReconfig: config, force: true });
    });
    return false;
  } finally {
    await client.close();
  }
}
