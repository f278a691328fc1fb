import { expect, test } from '@jest/globals';
import { startTestApp } from 'tidemark/testing';
import { countersModule } from '../support/counters.js';

test('a read whose socket closes just as it is sent is tried again, and holds up no later batch', async () => {
  let onRead: (() => void) | undefined;
  const app = await startTestApp({
    modules: [countersModule],
    roles: ['gateway'],
    onMongoCommand: ({ command }) => command.filter?._id?.$in?.includes('control/cut') && onRead?.(),
  });
  try {
    const { board, readCluster } = app.app.engine;
    const { topology } = (await readCluster.connect()).getClient() as any;
    onRead = () => {
      onRead = undefined;
      for (const { pool } of topology.s.servers.values()) for (const { socket } of pool.checkedOut) socket.destroy();
    };
    expect(await board.readControl('cut')).toBeUndefined();
    expect(onRead).toBeUndefined();
    expect(await board.readControl('other')).toBeUndefined();
  } finally {
    await app.dispose();
  }
});
