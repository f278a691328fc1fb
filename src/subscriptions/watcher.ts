import { refusal } from '../model/actor.js';
import { badInput } from '../errors.js';
import type { AnyReadModel, ReadModel, Row } from '../model/read-model.js';
import { staleRead } from '../queries/consistency.js';
import { pageQuery, type ListArguments, type Only } from '../queries/page-query.js';
import { mayBeDropped, type Reader } from '../queries/reader.js';
import { maySee } from '../queries/row-access.js';
import type { RowData } from '../rows/documents.js';
import { channels } from '../rows/watchers.js';
import { budgeted, type BudgetedInterest } from './budgeted.js';
import { RowChanges, type RowChange } from './row-changes.js';

/** What a `@Live` resolver returns. */
export type Changes<Node = unknown> = Promise<AsyncIterable<RowChange<Node>>>;

/**
 * What resolvers subscribe with. Each sends what is there now and then every newer revision; null for a removed row.
 */
export interface Watch {
  row<Data>(projection: ReadModel<Data, unknown>, id: string): Changes<Row<Data>>;
  /** Every row of a named list, beginning with its first page. A row that leaves the list is sent once more. */
  list<Data, Lists, Name extends keyof Lists & string, Given extends object = object>(
    projection: ReadModel<Data, Lists>,
    list: Name,
    args?: Only<Omit<ListArguments<Data, Lists[Name]>, 'after'>, Given>,
  ): Changes<Row<Data>>;
}

export class Watcher implements Watch {
  constructor(private readonly reader: Reader) {}

  row<Data>(projection: ReadModel<Data, unknown>, id: string): Changes<Row<Data>>;
  row(model: AnyReadModel, id: string): Changes<unknown> {
    const { actor } = this.reader;
    this.reader.checkId(model, id);
    return this.start({
      model,
      channel: channels.row(id),
      async read({ loadNewest }, _ids, budget) {
        const document = (await loadNewest([id], budget)).get(id);
        return document ? [document] : [];
      },
      includes: () => true,
      admit(document) {
        if (!maySee(model, actor, document)) throw refusal(actor);
        return document;
      },
    });
  }

  list<Data, Lists, Name extends keyof Lists & string, Given extends object = object>(
    projection: ReadModel<Data, Lists>,
    list: Name,
    args?: Only<Omit<ListArguments<Data, Lists[Name]>, 'after'>, Given>,
  ): Changes<Row<Data>>;
  list(model: AnyReadModel, list: string, args: object = {}): Changes<unknown> {
    const { actor } = this.reader;
    const query = pageQuery(model, list, actor, args);
    if (query.after !== undefined)
      throw badInput('after', 'a subscription follows the whole list, and takes no cursor');
    const filters = Object.entries(query.filters);
    const matches = (data: RowData | null | undefined): boolean =>
      !!data && filters.every(([field, value]) => data[field] === value);
    return this.start({
      model,
      channel: filters[0] ? channels.field(...filters[0]) : channels.all,
      async read({ loadNewest, loadNewestPage }, ids, budget) {
        const [page, named] = await Promise.all([loadNewestPage(query, budget), loadNewest(ids, budget)]);
        return [...page, ...named.values()];
      },
      includes: ({ data }) => matches(data),
      admit(document, known) {
        if (!known && !matches(document.data) && !matches(document.left)) return undefined;
        // If the row now belongs to another owner, this subscriber sees it as removed.
        return maySee(model, actor, document) ? document : { ...document, data: null };
      },
    });
  }

  private start(interest: BudgetedInterest): Changes<unknown> {
    return mayBeDropped(this.open(interest));
  }

  private async open(interest: BudgetedInterest): Changes<unknown> {
    const { rows } = this.reader;
    // A subscriber may come from a gateway that has already switched to a rebuilt generation.
    await rows.feed.board.readControl(interest.model.name);
    await this.reader.open(interest.model);
    // Messages never wait for consistency tokens, so a subscription starts only if the presented ones were reached.
    if (!this.reader.freshness.caughtUp) throw this.reader.consistency.staleRead ?? staleRead(interest.model);
    return new RowChanges(rows, budgeted(rows, interest, this.reader.budget.caller));
  }
}
