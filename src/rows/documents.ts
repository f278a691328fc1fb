import { splitStreamName } from '../model/names.js';
import type { AnyReadModel, Row } from '../model/read-model.js';

export type RowData = Record<string, unknown>;

/** A row's data, version and revision are one document, and so one write. */
export interface RowDocument {
  readonly _id: string;
  /** The row's `lastAppliedVersion`. */
  readonly version: number;
  readonly revision: string;
  /** Null for a removed row, which leaves its version behind. */
  readonly data: RowData | null;
  /** The filter fields as they were, if this write changed one. It tells a list's subscribers that the row has left. */
  readonly left?: RowData;
  /** The sort keys of the fields whose values do not sort as they are, by `keyName`. */
  readonly order?: RowData;
}

/** How far one stream is folded into a projection that gathers streams. */
export interface CheckpointDocument {
  /** The stream; or `<random>#<stream>` for a full page of `keys` that was set aside. */
  readonly _id: string;
  readonly stream: string;
  readonly version: number;
  /** The rows that the stream has touched. Reconciliation finds a row's streams by them. */
  readonly keys: readonly string[];
}

/** The id of the document that says how far a stream is folded in: its mark, or with one stream a row, that row. */
export function checkpointKeyOf(model: AnyReadModel, stream: string): string {
  return model.gathers ? stream : splitStreamName(stream).streamId;
}

export function toRow({ _id, version, revision, data }: RowDocument): Row | null {
  if (!data) return null;
  // On Node 20, a literal that begins with a spread and then adds fields gets a hidden class of its own each time.
  const own = { id: _id, lastAppliedVersion: version, revision };
  return Object.assign({ id: _id, ...data }, own);
}
