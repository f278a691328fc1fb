import { createRequire } from 'node:module';
import { prototypeToPatch } from '../patch-target.js';

interface ConsumerGroup {
  lastRequest: number;
  heartbeat: (this: ConsumerGroup, options: object) => Promise<void>;
}

/**
 * kafkajs times its heartbeats by the system clock. If that is set back, it sends none until the clock has caught up,
 * and the group drops the member again and again. So a last request that lies in the future is forgotten.
 */
function keepHeartbeatsGoing(): void {
  const prototype = prototypeToPatch<ConsumerGroup>(createRequire(import.meta.url), {
    path: 'kafkajs/src/consumer/consumerGroup',
    methods: { heartbeat: 1 },
    fields: ['lastRequest'],
  });
  const { heartbeat } = prototype;
  prototype.heartbeat = function (this: ConsumerGroup, options): Promise<void> {
    if (this.lastRequest > Date.now()) this.lastRequest = 0;
    return heartbeat.call(this, options);
  };
}

keepHeartbeatsGoing();
