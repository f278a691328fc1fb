import { deserialize, serialize } from 'node:v8';
import { LRUCache } from '../data/lru-cache.js';
import mongoose, { type mongo } from 'mongoose';
import { batched } from '../mongo/batcher.js';
import type { Database } from '../mongo/cluster.js';

const MAX_SNAPSHOT_BYTES = 8 * 1024 * 1024;
const MAX_REMEMBERED_BYTES = 16 * 1024 * 1024;
/** After this long, the stored snapshot is likely to be newer than the remembered one. */
const REMEMBERED_MS = 5000;

export interface Snapshot {
  readonly version: number;
  readonly slot: number;
  readonly state: unknown;
}

/** `unsaved` counts the events and refusals between the stored snapshot and this one. */
type Loaded = Snapshot & { readonly bytes: number; readonly unsaved: number };
type Encoded = Omit<Loaded, 'state' | 'bytes'> & { readonly state: Uint8Array };

interface SnapshotDocument {
  _id: string;
  code: string;
  epoch: number;
  version: number;
  slot: number;
  state: mongo.Binary;
}

/** By name, since under jest the app's classes are not the ones that `deserialize` uses. */
const PLAIN_CLASSES = new Set<unknown>(['Object', 'Array', 'Map', 'Set', 'Date']);

function isPlain(value: unknown, seen: Set<unknown>): boolean {
  if (typeof value !== 'object' || value === null || seen.has(value)) return true;
  seen.add(value);
  const name = (Object.getPrototypeOf(value) as object | null)?.constructor?.name;
  if (!PLAIN_CLASSES.has(name) || Object.getOwnPropertySymbols(value).length > 0) return false;
  const parts: unknown[] = name === 'Map' || name === 'Set' ? [...(value as Iterable<unknown>)] : Object.values(value);
  return parts.every((part) => isPlain(part, seen));
}

/** Undefined for a state that would not come back as it is, such as one with class instances in it. */
function encode(state: unknown): Buffer | undefined {
  const bytes = isPlain(state, new Set()) ? serialize(state) : undefined;
  return bytes && bytes.length <= MAX_SNAPSHOT_BYTES ? bytes : undefined;
}

/**
 * Saved states of long streams. They are only a cache. Each is tied to a hash of all the app's code, since any helper
 * that `evolve` calls may change what it computes, so a new deployment folds each long stream once more.
 */
export class Snapshots {
  private readonly snapshots: () => Promise<mongo.Collection<SnapshotDocument>>;

  private readonly remembered = new LRUCache<string, Encoded>({
    maxSize: MAX_REMEMBERED_BYTES,
    ttl: REMEMBERED_MS,
    sizeCalculation: ({ state }, stream) => state.length + stream.length + 200,
  });
  private readonly write = batched(async (documents: SnapshotDocument[]): Promise<void[]> => {
    const writes = documents.map((replacement) => ({
      replaceOne: { filter: { _id: replacement._id }, replacement, upsert: true },
    }));
    await (await this.snapshots()).bulkWrite(writes, { ordered: false });
    return [];
  });

  constructor(
    database: Database,
    private readonly code: string,
  ) {
    this.snapshots = database.collection('snapshots');
  }

  async load(streams: readonly string[], epoch: number): Promise<Map<string, Loaded>> {
    const found = new Map<string, Encoded>();
    for (const stream of streams) {
      const remembered = this.remembered.get(stream);
      if (remembered) found.set(stream, remembered);
    }
    if (found.size < streams.length) {
      const filter = { _id: { $in: streams.filter((stream) => !found.has(stream)) }, code: this.code, epoch };
      for (const { _id, version, slot, state } of await (await this.snapshots()).find(filter).toArray()) {
        found.set(_id, { version, slot, unsaved: 0, state: state.value() });
      }
    }
    return new Map(
      [...found].map(([stream, { state, ...rest }]) => [
        stream,
        { state: deserialize(state) as unknown, bytes: state.length, ...rest },
      ]),
    );
  }

  /** Keeps a copy in memory, for a stream that this process will soon have to read again. */
  remember(stream: string, { version, slot, unsaved, state }: Omit<Loaded, 'bytes'>): void {
    try {
      const bytes = encode(state);
      if (bytes) this.remembered.set(stream, { version, slot, unsaved, state: bytes });
    } catch {
      // It holds something that cannot be copied, such as a function.
    }
  }

  async save(stream: string, epoch: number, { version, slot, state }: Snapshot): Promise<void> {
    this.remembered.delete(stream);
    const bytes = encode(state);
    if (!bytes) return;
    await this.write({ _id: stream, code: this.code, epoch, version, slot, state: new mongoose.mongo.Binary(bytes) });
  }
}
