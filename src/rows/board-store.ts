import type { mongo } from 'mongoose';
import type { Watermark } from '../consistency/watermark.js';
import { decodeInstant, tickOf, type Instant, type Tick } from '../consistency/instant.js';
import { batched } from '../mongo/batcher.js';
import type { ClusterClock } from '../mongo/cluster-clock.js';
import type { Database } from '../mongo/cluster.js';
import { duplicatesIn, isDuplicateKey } from '../mongo/failures.js';
import { Board, BOARD, boardIds, partitionFieldsOf, type BoardDocument } from './board.js';
import type { Control } from './generation.js';
import { findByIds } from './row-store.js';

type Write = mongo.AnyBulkWriteOperation<BoardDocument>;

/**
 * Never overwrites a newer watermark: the filter then misses, and the upsert fails as a duplicate, which is ignored.
 */
function writeOf(watermark: Watermark): Write {
  const filter = { _id: boardIds.watermark(watermark.topic), tick: { $not: { $gt: watermark.tick } } };
  return { replaceOne: { filter, replacement: { ...watermark }, upsert: true } };
}

/** Watermarks keep coming while MongoDB is slow. Writing them all would keep it behind, so only the newest goes. */
function withNewestWatermarks(waiting: readonly (Write | Watermark)[]): Write[] {
  const newest = new Map<string, Watermark>();
  const others: Write[] = [];
  for (const item of waiting) {
    if (!('topic' in item)) others.push(item);
    else if (item.tick >= (newest.get(item.topic)?.tick ?? '')) newest.set(item.topic, item);
  }
  return [...others, ...[...newest.values()].map(writeOf)];
}

/** Reads and writes the board's documents in MongoDB. */
export class BoardStore {
  readonly view: Board;
  /** The read database's clock, by which every `asOf` is dated. */
  readonly clock: ClusterClock;
  /** The newest tick that the feed has brought. */
  heard: Tick = '';
  readonly documents: () => Promise<mongo.Collection<BoardDocument>>;

  private readonly write = batched(async (waiting: (Write | Watermark)[]): Promise<void[]> => {
    await (await this.documents()).bulkWrite(withNewestWatermarks(waiting), { ordered: false }).catch(duplicatesIn);
    return [];
  }, Infinity);

  /** Reads a projection's control document from MongoDB, without waiting for the feed, and updates the view with it. */
  readonly readControl = batched(async (projections: string[]): Promise<(Control | undefined)[]> => {
    const found = await findByIds(await this.documents(), [...new Set(projections.map(boardIds.control))]);
    for (const document of found.values()) this.view.replace(document);
    return projections.map((name) => found.get(boardIds.control(name)) as Control | undefined);
  });

  constructor(readonly database: Database) {
    this.documents = database.collection(BOARD);
    this.clock = database.cluster.clock;
    this.view = new Board(this.clock);
  }

  /** An instant that is no later than the present. It costs no round trip, and so works through an outage. */
  readonly now = (): Instant => ({ tick: this.heard, at: this.clock.earliest() });

  /**
   * Makes a tick that is later than every earlier instant. A projection whose progress passes it has every command that
   * was acknowledged before this call.
   */
  async newTick(): Promise<Tick> {
    const made = await (
      await this.documents()
    ).findOneAndUpdate({ _id: boardIds.tick }, { $currentDate: { made: { $type: 'timestamp' } } } as mongo.Document, {
      upsert: true,
      returnDocument: 'after',
    });
    return tickOf(made!.made as mongo.Timestamp);
  }

  /**
   * A database restored from another cluster's dump can hold ticks that lie in this cluster's future. They would make
   * projections seem to include writes that are yet to come. This blanks them, and returns whether there were any.
   */
  async forgetTicksAfter(present: Tick, documents: readonly BoardDocument[]): Promise<boolean> {
    const writes = documents.flatMap((document) =>
      ['tick', ...partitionFieldsOf(document)]
        .filter((field) => decodeInstant((document[field] as string | undefined) ?? '').tick > present)
        .map((field) => ({
          updateOne: { filter: { _id: document._id, [field]: document[field] }, update: { $set: { [field]: '' } } },
        })),
    );
    await Promise.all(writes.map(this.write));
    return writes.length > 0;
  }

  readonly publishWatermark = (watermark: Watermark): Promise<void> => this.write(watermark);

  /**
   * `passed` holds encoded instants, by `partitionField`. A partition that this process does not hold is given as '':
   * that creates its field, so the generation's progress waits for it, and `$max` never lowers an existing value.
   */
  reportProgress(generation: string, passed: Record<string, string>): Promise<void> {
    return this.write({
      updateOne: { filter: { _id: boardIds.progress(generation) }, update: { $max: passed }, upsert: true },
    });
  }

  async countParked(generation: string, change: number, session: mongo.ClientSession): Promise<void> {
    if (change === 0) return;
    const update = { $inc: { parked: change } } as mongo.Document;
    await (await this.documents()).updateOne({ _id: boardIds.progress(generation) }, update, { upsert: true, session });
  }

  async removeProgress(generation: string): Promise<void> {
    await (await this.documents()).deleteOne({ _id: boardIds.progress(generation) });
  }

  /** Replaces a control with what `change` makes of it, trying again if another process was first. */
  async changeControl(
    projection: string,
    change: (control: Control | undefined) => Omit<Control, 'sequence'>,
  ): Promise<Control> {
    const _id = boardIds.control(projection);
    for (;;) {
      const before = await this.readControl(projection);
      const changed = change(before);
      if (changed === before) return before;
      const sequence = before?.sequence ?? 0;
      const after = { ...changed, _id, sequence: sequence + 1 };
      try {
        await (await this.documents()).replaceOne({ _id, sequence }, after, { upsert: true });
        this.view.replace(after);
        return after;
      } catch (error) {
        if (!isDuplicateKey(error)) throw error;
      }
    }
  }
}
