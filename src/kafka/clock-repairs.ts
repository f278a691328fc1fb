import { createRequire } from 'node:module';
import { prototypeToPatch } from '../patch-target.js';

interface ConsumerGroup {
  lastRequest: number;
  heartbeat: (this: ConsumerGroup, options: object) => Promise<void>;
}

/**
 * kafkajs sends a heartbeat once the system clock has passed the time of the last. After that clock is set back it would
 * send none until then, and its group would drop the member again and again.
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
