import { InMemoryCache, type Cache, type OperationVariables, type Reference, type StoreObject } from '@apollo/client';

function rowsIn(value: unknown, rows: StoreObject[] = []): StoreObject[] {
  if (typeof value !== 'object' || value === null) return rows;
  if (typeof (value as StoreObject).revision === 'string') rows.push(value as StoreObject);
  for (const inner of Object.values(value)) rowsIn(inner, rows);
  return rows;
}

/**
 * An `InMemoryCache` that never replaces a row with an older revision, as a slow response otherwise would. Select `id`
 * and `revision` on rows. It is a cache and not a type policy because those cannot look at a whole object as it is
 * written.
 */
export class RevisionCache extends InMemoryCache {
  override write<Data = unknown, Variables extends OperationVariables = OperationVariables>(
    options: Cache.WriteOptions<Data, Variables>,
  ): Reference | undefined {
    const newer = new Map<string, Record<string, unknown>>();
    for (const row of rowsIn(options.result)) {
      const id = this.identify(row);
      const stored = id === undefined ? undefined : this.fieldsOf(id);
      if (stored && (stored.revision as string) > (row.revision as string)) newer.set(id!, stored);
    }
    if (newer.size === 0) return super.write(options);

    // Written and put back with no broadcast between, so watchers never see the older row. Fields new to the cache
    // stay.
    const written = super.write({ ...options, broadcast: false });
    for (const [id, stored] of newer) {
      this.modify({
        id,
        broadcast: false,
        fields: (value, { storeFieldName }) => (storeFieldName in stored ? stored[storeFieldName] : value) as never,
      });
    }
    if (options.broadcast !== false) this.broadcastWatches();
    return written;
  }

  private fieldsOf(id: string): Record<string, unknown> {
    const fields: Record<string, unknown> = {};
    this.modify({
      id,
      broadcast: false,
      fields: (value, { storeFieldName }) => (fields[storeFieldName] = value) as never,
    });
    return fields;
  }
}
