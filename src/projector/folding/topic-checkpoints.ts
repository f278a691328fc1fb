import { recordKey } from '../../consumer/dead-letters.js';
import type { IncomingRecord } from '../../kafka/record.js';
import { addShare, NO_SHARE, WHOLE_SHARE, type Origin } from '../../consistency/origin.js';
import type { CheckpointDocument } from '../../rows/documents.js';
import type { GuardedWrite } from '../../rows/guarded-write.js';

/** How many partly arrived events are tracked for each stream. A consistency token for a later one waits for `asOf`. */
const MAX_OPEN_SHARES = 100;

/**
 * A projection of topics keeps three kinds of checkpoint. One for each partition says how far it is folded. One for
 * each dead letter says whether it has been folded since. One for each originating stream says up to which version all
 * records have arrived, which is what a consistency token waits for.
 */
export interface TopicCheckpoint extends CheckpointDocument {
  /** Counts the writes. It is the guard, since no other field changes with every write. */
  readonly writes: number;
  /** For a partition: the newest timestamp in it. */
  readonly time?: number;
  /** For a partition: its topic was made again, so Kafka has lost records that are in the rows. */
  readonly remade?: true;
  /** For a stream: by version, how much of that event has arrived. */
  readonly shares?: Record<string, string>;
}

export const partitionId = ({ topic, partition }: Pick<IncomingRecord, 'topic' | 'partition'>): string =>
  `#${topic}/${partition}`;
const skippedId = (record: IncomingRecord): string => `#${recordKey(record)}@${record.timestamp}`;

/** The checkpoints that one batch reads, and the changes that it makes to them. */
export class TopicCheckpoints {
  private readonly changed = new Map<string, TopicCheckpoint>();

  constructor(private readonly stored: ReadonlyMap<string, TopicCheckpoint>) {}

  static idsFor(items: readonly { record: IncomingRecord; origin: Origin | undefined }[]): string[] {
    return [
      ...new Set(
        items.flatMap(({ record, origin }) => (origin ? [partitionId(record), origin.stream] : partitionId(record))),
      ),
    ];
  }

  static skippedIds(records: readonly IncomingRecord[]): string[] {
    return records.map(skippedId);
  }

  /**
   * Whether the record was seen before. An old offset with a timestamp newer than any seen is not a repeat: its topic
   * was deleted and created again.
   */
  isRepeat(record: IncomingRecord): boolean {
    const checkpoint = this.get(partitionId(record));
    return (
      record.redriven === true ||
      (checkpoint !== undefined && record.offset < checkpoint.version && record.timestamp <= checkpoint.time!)
    );
  }

  /** True for a dead letter that has not been folded in since. */
  isOwed(record: IncomingRecord): boolean {
    return this.get(skippedId(record))?.version === 0;
  }

  pass(record: IncomingRecord): void {
    const id = partitionId(record);
    const { version = 0, time = 0, remade } = this.get(id) ?? {};
    const passed = { version: record.offset + 1, time: Math.max(record.timestamp, time) };
    this.set(id, remade || record.offset < version ? { ...passed, remade: true } : passed);
  }

  setOwed(record: IncomingRecord, owed: boolean): void {
    this.set(skippedId(record), { version: owed ? 0 : 1 });
  }

  arrive({ stream, version: arrived, parts }: Origin): void {
    let { version = 0, shares = {} } = this.get(stream) ?? {};
    if (arrived <= version || arrived > version + MAX_OPEN_SHARES) return;
    shares = { ...shares, [arrived]: addShare(shares[arrived] ?? NO_SHARE, parts) };
    while (shares[version + 1] === WHOLE_SHARE) delete shares[++version];
    this.set(stream, { version, shares });
  }

  writes(): GuardedWrite<TopicCheckpoint>[] {
    return [...this.changed].map(([id, after]) => ({ before: this.stored.get(id), after }));
  }

  private get(id: string): TopicCheckpoint | undefined {
    return this.changed.get(id) ?? this.stored.get(id);
  }

  private set(_id: string, fields: Pick<TopicCheckpoint, 'version' | 'time' | 'remade' | 'shares'>): void {
    this.changed.set(_id, { _id, stream: _id, keys: [], writes: (this.stored.get(_id)?.writes ?? 0) + 1, ...fields });
  }
}
