import { afterEach, expect, test } from '@jest/globals';
import { deploy, deposit, rowOf, startLedger } from '../support/ledger.js';

let app;
afterEach(() => app?.dispose());

test('an app starts on collections to which an operator has given options, and keeps them', async () => {
  app = await startLedger();
  await deposit(app, 'a', 1);
  await app.caughtUp();
  await app.stop();

  const validator = { _id: { $exists: true } };
  const gateway = await deploy(app, {}, ['gateway']);
  const { engine } = gateway.app;
  const databases = await Promise.all([engine.logOf('account'), engine.board].map(({ database }) => database.native()));
  for (const database of databases) {
    for await (const { name } of database.listCollections()) await database.command({ collMod: name, validator });
  }

  const restarted = await deploy(app);
  const receipt = await deposit(restarted, 'a', 2);
  expect(await rowOf(restarted, 'balances', 'a', receipt)).toMatchObject({ total: 3 });
  expect(await rowOf(restarted, 'owners', 'ann', receipt)).toMatchObject({ total: 3 });
  expect(await databases[0].collection('log').options()).toMatchObject({ validator });
});
