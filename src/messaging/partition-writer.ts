import { recordKey } from '../consumer/dead-letters.js';
import type { DueWorkStore } from '../consumer/due-work.js';
import type { IncomingRecord, OutgoingRecord } from '../kafka/record.js';
import type { Checkpoint, Transactor } from '../kafka/transactor.js';

/**
 * A transaction large enough to time out would do so on every attempt. So it ends with the input whose outputs reach
 * this count.
 */
const MAX_TRANSACTION_RECORDS = 20_000;
/** Kafka keeps up to 4096 bytes with an offset, which is room for a whole batch of redriven records. */
const MAX_NOTE_LENGTH = 4096;

export interface Processed {
  readonly record: IncomingRecord;
  readonly outputs: readonly OutgoingRecord[];
}

function* transactionsOf(items: readonly Processed[]): Generator<Processed[]> {
  let [start, outputs] = [0, 0];
  for (let end = 1; end <= items.length; end++) {
    outputs += items[end - 1]!.outputs.length;
    if (outputs < MAX_TRANSACTION_RECORDS && end < items.length) continue;
    yield items.slice(start, end);
    [start, outputs] = [end, 0];
  }
}

const entryOf = ({ offset }: IncomingRecord): string => offset.toString(36);

/** Joins the entries into a note, dropping the oldest if they do not all fit. */
function noteOf(entries: ReadonlySet<string>): string {
  const note = [...entries].join(',');
  return note.length <= MAX_NOTE_LENGTH ? note : note.slice(note.indexOf(',', note.length - MAX_NOTE_LENGTH - 1) + 1);
}

/**
 * Writes the outputs of one input partition exactly once, in Kafka transactions that also commit the partition's
 * checkpoint. Redriven dead letters come out of order, so an offset cannot show that they are done. The checkpoint's
 * note therefore lists the latest of those that have been written.
 */
export class PartitionWriter {
  private checkpoint: Checkpoint | undefined;

  constructor(
    private readonly transactor: Transactor,
    private readonly to: string,
    private readonly due: DueWorkStore,
  ) {}

  async write(items: readonly Processed[]): Promise<void> {
    for (const part of transactionsOf(items)) {
      // Another process may have held this partition meanwhile and fenced our producer. A second try takes it back,
      // without leaving the consumer group.
      await this.commit(part).catch(() => this.commit(part));
    }
  }

  close(): Promise<void> {
    return this.transactor.close();
  }

  private async commit(items: readonly Processed[]): Promise<void> {
    // Offsets that go back may mean that the topic was recreated and its checkpoint is gone, so ask Kafka again.
    const known = this.checkpoint && items[0]!.record.offset >= this.checkpoint.offset ? this.checkpoint : undefined;
    this.checkpoint = undefined;
    const before = known ?? (await this.transactor.takeOver());
    const noted = new Set(before.note ? before.note.split(',') : []);
    const fresh = items.filter(
      ({ record }) => (record.redriven || record.offset >= before.offset) && !noted.has(entryOf(record)),
    );
    if (fresh.length === 0) return void (this.checkpoint = before);

    // A dead letter at the end of a partition lies beyond the checkpoint, so fixed code may get it again with no
    // redrive. It is noted too, so that a later redrive does not write it twice.
    const letters = known
      ? undefined
      : await this.due.find(
          'record',
          fresh.map(({ record }) => recordKey(record)),
        );
    for (const { record } of fresh) if (record.redriven || letters?.has(recordKey(record))) noted.add(entryOf(record));
    const { record: last } = fresh.at(-1)!;
    const after = { offset: Math.max(before.offset, last.redriven ? 0 : last.offset + 1), note: noteOf(noted) };
    await this.transactor.commit([[this.to, fresh.flatMap(({ outputs }) => outputs)]], after);
    this.checkpoint = after;
  }
}
