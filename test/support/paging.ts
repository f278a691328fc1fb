import type { TestClient } from '../../src/testing/test-client.js';

/** The ids of a whole list, read by following its cursors, `first` rows at a time. */
export async function pagedIds(client: TestClient, field: string, first: number, filters = ''): Promise<string[]> {
  const query = `query ($after: String) {
    page: ${field}(first: ${first}, after: $after, ${filters}) { nodes { id } pageInfo { hasNextPage endCursor } }
  }`;
  const ids: string[] = [];
  for (let after = null; ;) {
    const { nodes, pageInfo } = (await client.data(query, { after })).page;
    ids.push(...nodes.map(({ id }) => id));
    if (new Set(ids).size < ids.length) throw new Error(`The list repeats a row: ${ids.join(', ')}`);
    if (!pageInfo.hasNextPage) return ids;
    after = pageInfo.endCursor;
  }
}
