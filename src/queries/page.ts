import type { ListDefinition, Row } from '../model/read-model.js';
import { cursorOf, type ListedRow } from '../rows/cursor.js';
import { toRow } from '../rows/documents.js';

/** One page of a list, in the shape of a connection. Cursors are made only if they are selected. */
export class Page<Node = Row> {
  readonly nodes: Node[];

  constructor(
    private readonly list: ListDefinition,
    private readonly documents: readonly ListedRow[],
    private readonly hasNextPage: boolean,
  ) {
    this.nodes = documents.map((document) => toRow(document) as Node);
  }

  get edges(): { cursor: string; node: Node }[] {
    return this.nodes.map((node, index) => ({ cursor: cursorOf(this.list, this.documents[index]!), node }));
  }

  get pageInfo(): { hasNextPage: boolean; endCursor: string | null } {
    const last = this.documents.at(-1);
    return { hasNextPage: this.hasNextPage, endCursor: last ? cursorOf(this.list, last) : null };
  }
}
