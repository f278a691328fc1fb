import { createRequire } from 'node:module';

interface ConsumerGroup {
  lastRequest: number;
  heartbeat: (this: ConsumerGroup, options: object) => Promise<void>;
}

/**
 * kafkajs sends a heartbeat once the system clock has passed the time of the last. After that clock is set back it would
 * send none until then, and its group would drop the member again and again.
 */
function keepHeartbeatsGoing(): void {
  const { prototype } = createRequire(import.meta.url)('kafkajs/src/consumer/consumerGroup') as {
    prototype: ConsumerGroup;
  };
  const { heartbeat } = prototype;
  prototype.heartbeat = function (this: ConsumerGroup, options): Promise<void> {
    if (this.lastRequest > Date.now()) this.lastRequest = 0;
    return heartbeat.call(this, options);
  };
}

keepHeartbeatsGoing();
