import { createRequire } from 'node:module';
import { afterEach, expect, jest, test } from '@jest/globals';
import '../../src/kafka/repairs.js';

const RequestQueue = createRequire(import.meta.url)('kafkajs/src/network/requestQueue');

afterEach(() => void jest.useRealTimers());

test.each([3_600_000, -3_600_000])('a request to Kafka gets its 30 s when the clock jumps by %d ms', (jumpMs) => {
  jest.useFakeTimers();
  const queue = new RequestQueue({ enforceRequestTimeout: true, isConnected: () => true });
  const timeoutRequest = jest.fn(() => queue.inflight.clear());
  queue.inflight.set(1, { sentAt: Date.now(), requestTimeout: 30_000, timeoutRequest });
  queue.scheduleRequestTimeoutCheck();

  jest.setSystemTime(Date.now() + jumpMs);
  jest.advanceTimersByTime(30_000);
  expect(timeoutRequest).not.toHaveBeenCalled();
  jest.advanceTimersByTime(2000);
  expect(timeoutRequest).toHaveBeenCalledTimes(1);
  queue.destroy();
});
