import mongoose, { type mongo } from 'mongoose';

const { BSON } = mongoose.mongo;

/** `find().toArray()` for hot paths. The driver copies its options for each document that it decodes, at half the cost again. */
export async function findAll<Stored extends mongo.Document>(
  collection: mongo.Collection<Stored>,
  filter: mongo.Filter<Stored>,
  options: mongo.FindOptions,
): Promise<Stored[]> {
  const found = await collection.find<Uint8Array>(filter, { raw: true, ...options }).toArray();
  return found.map((bytes) => BSON.deserialize(bytes) as Stored);
}
