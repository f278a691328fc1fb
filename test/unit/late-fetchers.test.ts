import { createRequire } from 'node:module';
import { expect, test } from '@jest/globals';
import '../../src/kafka/repairs.js';

const Runner = createRequire(import.meta.url)('kafkajs/src/consumer/runner');

test('fetchers that kafkajs starts after its consumer has stopped end at once', async () => {
  let fetches = 0;
  const logger = {
    namespace: () => logger,
    debug(message: string) {
      // They would spin without ever letting a timer run, so this is what ends a failing test.
      if (message.startsWith('consumer not running') && ++fetches > 100) throw new Error('The fetchers spin.');
    },
  };
  const runner = new Runner({ logger, consumerGroup: { getNodeIds: () => ['1', '2'] }, concurrency: 1 });
  await runner.fetchManager.start();
  expect(fetches).toBe(2);
});
