import mongoose, { type mongo } from 'mongoose';
import { timeLimitOn } from './secondary-reads.js';

const { BSON } = mongoose.mongo;
/** Skips validation: the driver wrote the text, so it is valid UTF-8. */
const DECODING = { validation: { utf8: false } } as const;

function encodedCursor<Stored extends mongo.Document>(
  collection: mongo.Collection<Stored>,
  filter: mongo.Filter<Stored>,
  options: mongo.FindOptions,
): mongo.FindCursor<Uint8Array> {
  return collection.find<Uint8Array>(filter, { raw: true, ...timeLimitOn(collection), ...options });
}

/** `find().toArray()`, with each document still in BSON, where it takes little memory and none of the heap. */
export function findEncoded<Stored extends mongo.Document>(
  collection: mongo.Collection<Stored>,
  filter: mongo.Filter<Stored>,
  options: mongo.FindOptions,
): Promise<Uint8Array[]> {
  return encodedCursor(collection, filter, options).toArray();
}

/**
 * Hands each document to `take` in BSON, as its batch arrives. No more are fetched once that returns false or throws.
 */
export async function scanEncoded<Stored extends mongo.Document>(
  collection: mongo.Collection<Stored>,
  filter: mongo.Filter<Stored>,
  options: mongo.FindOptions,
  take: (bytes: Uint8Array) => boolean,
): Promise<void> {
  const cursor = encodedCursor(collection, filter, options);
  try {
    for (let first = await cursor.next(); first; first = await cursor.next()) {
      if (!take(first) || !cursor.readBufferedDocuments().every((bytes) => take(bytes))) return;
    }
  } finally {
    if (!cursor.closed) await cursor.close();
  }
}

export function decode<Stored>(bytes: Uint8Array): Stored {
  return BSON.deserialize(bytes, DECODING) as Stored;
}

/**
 * A faster `find().toArray()`. The driver copies its options for each document that it decodes, which adds half to the
 * cost.
 */
export async function findAll<Stored extends mongo.Document>(
  collection: mongo.Collection<Stored>,
  filter: mongo.Filter<Stored>,
  options: mongo.FindOptions,
): Promise<Stored[]> {
  return (await findEncoded(collection, filter, options)).map((bytes) => decode(bytes));
}
