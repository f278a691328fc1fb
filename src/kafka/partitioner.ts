import { randomInt } from 'node:crypto';
import type { ICustomPartitioner } from 'kafkajs';

const SEED = 0x9747b28c;
const MULTIPLIER = 0x5bd1e995;

/** The 32-bit MurmurHash2 of Java's client. kafkajs's never truncates its BigInts, so its time is quadratic. */
export function murmur2(bytes: Buffer): number {
  const tail = bytes.length % 4;
  const whole = bytes.length - tail;
  let hash = SEED ^ bytes.length;
  for (let at = 0; at < whole; at += 4) {
    const word = Math.imul(bytes.readInt32LE(at), MULTIPLIER);
    hash = Math.imul(hash, MULTIPLIER) ^ Math.imul(word ^ (word >>> 24), MULTIPLIER);
  }
  if (tail > 0) hash = Math.imul(hash ^ bytes.readUIntLE(whole, tail), MULTIPLIER);
  hash = Math.imul(hash ^ (hash >>> 13), MULTIPLIER);
  return hash ^ (hash >>> 15);
}

export function partitionOf(key: Buffer | string, partitions: number): number {
  return (murmur2(typeof key === 'string' ? Buffer.from(key) : key) & 0x7fffffff) % partitions;
}

/**
 * A record with a key goes where Java's client would put it. The others take turns among the partitions with a leader.
 */
export const javaPartitioner: ICustomPartitioner = () => {
  let turn = randomInt(2 ** 16);
  return ({ partitionMetadata: all, message: { partition, key } }) => {
    if (partition != null) return partition;
    if (key != null) return partitionOf(key, all.length);
    for (let tried = 1; ; tried++) {
      const { partitionId, leader } = all[turn++ % all.length]!;
      if (leader >= 0 || tried === all.length) return partitionId;
    }
  };
};
