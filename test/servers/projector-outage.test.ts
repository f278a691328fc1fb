import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { eventually } from 'tidemark/testing';
import { createLogger } from '../../src/app/logger.js';
import { interruptServer, resumeServer, startServers } from '../../src/local-servers/index.js';
import { admin, deposit, rowOf, SLOW_MS, startLedger } from '../support/ledger.js';

const directory = mkdtempSync(join(tmpdir(), 'tidemark-read-side-'));

let app, servers;
afterAll(async () => {
  try {
    await app?.dispose();
  } finally {
    await servers?.stop();
    rmSync(directory, { recursive: true, force: true });
  }
});

test('a crash of the read database parks nothing and loses nothing', async () => {
  servers = await startServers({ needed: ['mongodb'], directory, env: {} });
  const failed = new Set();
  const logger = createLogger('warn', { write: (line) => failed.add(JSON.parse(line).generation) });
  app = await startLedger({}, { env: { MONGODB_READ_URI: servers.settings.MONGODB_URI }, logger });
  await rowOf(app, 'balances', 'a', await deposit(app, 'a', 1));

  await interruptServer(directory, 'mongodb', 'SIGKILL');
  failed.clear();
  for (const id of ['a', 'b', 'a']) await deposit(app, id, 1);
  await eventually(() => expect([...failed]).toEqual(expect.arrayContaining(['balances.1', 'owners.1'])), SLOW_MS);
  await resumeServer(directory, 'mongodb');
  await app.caughtUp();

  expect(await rowOf(app, 'balances', 'a')).toMatchObject({ total: 3 });
  expect(await rowOf(app, 'owners', 'ann')).toMatchObject({ total: 4 });
  expect((await admin(app, '{ status { deadLetters projections { parked } } }')).status).toEqual({
    deadLetters: 0,
    projections: [{ parked: 0 }, { parked: 0 }],
  });
}, 300_000);
