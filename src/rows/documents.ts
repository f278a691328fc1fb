import { splitStreamName } from '../model/names.js';
import type { AnyReadModel, Row } from '../model/read-model.js';

export type RowData = Record<string, unknown>;

/** A row's data, version and revision are one document, and so one write. */
export interface RowDocument {
  readonly _id: string;
  /** The row's `lastAppliedVersion`. */
  readonly version: number;
  readonly revision: string;
  /** Null for a removed row. The document stays, to keep the version. */
  readonly data: RowData | null;
  /**
   * The old values of the filter fields, if this write changed one or removed the row. Subscribers to a list learn from
   * it that the row has left their list.
   */
  readonly left?: RowData;
  /** The sort keys of the fields whose values do not sort as they are, by `keyName`. */
  readonly order?: RowData;
}

/** How far one stream has been folded into a projection that gathers, that is, whose rows combine several streams. */
export interface CheckpointDocument {
  /** The stream's name, or `<random>#<stream>` for an overflow document that holds a full page of its `keys`. */
  readonly _id: string;
  readonly stream: string;
  readonly version: number;
  /** The rows that the stream has touched. Reconciliation finds a row's streams by them. */
  readonly keys: readonly string[];
}

/**
 * The id of the document that says how far a stream has been folded: its checkpoint if the projection gathers streams,
 * and otherwise its row.
 */
export function checkpointKeyOf(model: AnyReadModel, stream: string): string {
  return model.gathers ? stream : splitStreamName(stream).streamId;
}

export function toRow({ _id, version, revision, data }: RowDocument): Row | null {
  if (!data) return null;
  // In V8, a literal that begins with a spread and then adds fields can get a hidden class of its own each time.
  const own = { id: _id, lastAppliedVersion: version, revision };
  return Object.assign({ id: _id, ...data }, own);
}
