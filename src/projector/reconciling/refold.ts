import type { Event } from '../../model/events.js';
import { foldEvent, keysOf, readEventFor, type FoldedRow } from '../../domain/fold.js';
import { streamName } from '../../model/names.js';
import type { Projection } from '../../model/projection.js';
import type { Range, Replay } from '../../outbox/replay.js';
import type { RowDocument } from '../../rows/documents.js';
import type { RowStore } from '../../rows/row-store.js';

const STREAMS_PER_REPLAY = 1000;

/** A row as it is stored, beside what the log says it should be at that same point. */
export interface Refolded {
  readonly key: string;
  readonly stored: RowDocument | undefined;
  expected: FoldedRow | undefined;
  /** The events of the streams behind the row. They are kept only for an audit. */
  readonly events: Event[];
  failure?: { readonly error: unknown };
}

interface Basis {
  readonly stored: Map<string, RowDocument>;
  /** For each stream behind the rows: how far it is folded in, and which of the rows it has touched. */
  readonly streams: Map<string, { through: number; keys: Set<string> }>;
}

/** If the stored version is corrupt (not an integer), the row is compared with a fold of the whole stream. */
function versionOf(document: { version: unknown } | undefined): number {
  return Number.isSafeInteger(document?.version) ? (document!.version as number) : Infinity;
}

async function basisOfOwnStreams(projection: Projection, store: RowStore, keys: readonly string[]): Promise<Basis> {
  const stored = await store.readRows(keys);
  const streams = keys.map((key) => {
    return [
      streamName(projection.follows[0]!, key),
      { through: versionOf(stored.get(key)), keys: new Set([key]) },
    ] as const;
  });
  return { stored, streams: new Map(streams) };
}

/** Rows and checkpoints are read in one snapshot, so that a batch which lands meanwhile raises no false alarm. */
function basisOfGatheredStreams(store: RowStore, keys: readonly string[]): Promise<Basis> {
  const wanted = new Set(keys);
  return store.database.snapshot(async (session) => {
    // Without an explicit read concern, a read uses the client's, which is not `snapshot`.
    const options = { session, readConcern: 'snapshot', batchSize: 5000 } as const;
    const [rows, checkpoints] = [await store.rows(), await store.checkpoints()];
    const found = await rows.find({ _id: { $in: keys } }, options).toArray();
    const stored = new Map(found.map((row) => [row._id, row]));
    const streams: Basis['streams'] = new Map();
    const paged = new Set<string>();
    for await (const checkpoint of checkpoints.find({ keys: { $in: keys } }, options)) {
      const entry = streams.get(checkpoint.stream) ?? { through: 0, keys: new Set() };
      streams.set(checkpoint.stream, entry);
      for (const key of checkpoint.keys) if (wanted.has(key)) entry.keys.add(key);
      if (checkpoint._id === checkpoint.stream) entry.through = versionOf(checkpoint);
      else paged.add(checkpoint.stream);
    }
    for await (const checkpoint of paged.size > 0 ? checkpoints.find({ _id: { $in: [...paged] } }, options) : []) {
      streams.get(checkpoint._id)!.through = versionOf(checkpoint);
    }
    return { stored, streams };
  });
}

/** Folds these rows again from the log, each only up to the versions that the stored row has reached. */
export async function refold(
  projection: Projection,
  store: RowStore,
  replay: Replay,
  keys: readonly string[],
): Promise<Refolded[]> {
  const { stored, streams } = await (projection.gathers
    ? basisOfGatheredStreams(store, keys)
    : basisOfOwnStreams(projection, store, keys));
  const rows = new Map(
    keys.map((key): [string, Refolded] => [key, { key, stored: stored.get(key), expected: undefined, events: [] }]),
  );
  const ranges = [...streams].map(([stream, { through }]): Range => ({ stream, after: 0, through }));

  for (let start = 0; start < ranges.length; start += STREAMS_PER_REPLAY) {
    for await (const [stream, events] of replay(ranges.slice(start, start + STREAMS_PER_REPLAY))) {
      const touched = [...streams.get(stream)!.keys].map((key) => rows.get(key)!);
      try {
        for (const raw of events) {
          const event = readEventFor(projection, raw);
          for (const key of keysOf(projection, event)) {
            const row = rows.get(key);
            if (row) row.expected = foldEvent(projection, row.expected, event, key);
          }
          if (projection.audit) for (const row of touched) row.events.push(event);
        }
      } catch (error) {
        for (const row of touched) row.failure ??= { error };
      }
    }
  }
  return [...rows.values()];
}
