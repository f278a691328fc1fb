import DataLoader from 'dataloader';
import { refusal, type Actor } from '../model/actor.js';
import { badInput } from '../errors.js';
import { ID_RULE, isId } from '../model/names.js';
import type { AnyReadModel, ReadModel, Row } from '../model/read-model.js';
import type { ResponseBudget } from '../limits/response-budget.js';
import { isMongoFailure } from '../mongo/failures.js';
import { toRow, type RowDocument } from '../rows/documents.js';
import type { PageQuery } from '../rows/page.js';
import { Consistency, type Demands } from './consistency.js';
import { Freshness } from './freshness.js';
import type { LiveGeneration, LiveRows } from './live-rows.js';
import { pageQuery, type ListArguments, type Only } from './page-query.js';
import { Page } from './page.js';
import { mayAsk, maySee } from './row-access.js';

/** A resolver may start a read and never await it. This keeps its failure from becoming an unhandled rejection. */
export function mayBeDropped<Result>(read: Promise<Result>): Promise<Result> {
  read.catch(() => undefined);
  return read;
}

/**
 * What resolvers read projections with. Each call is batched, waits for consistency tokens, checks access and records
 * freshness.
 */
export interface Read {
  /** The row with this id, or null. */
  row<Data>(projection: ReadModel<Data, unknown>, id: string): Promise<Row<Data> | null>;
  /** A page of a named list. For a caller who may see only their own rows, the list is kept to those. */
  page<Data, Lists, Name extends keyof Lists & string, Given extends object = object>(
    projection: ReadModel<Data, Lists>,
    list: Name,
    args?: Only<ListArguments<Data, Lists[Name]>, Given>,
  ): Promise<Page<Row<Data>>>;
}

/** The reads of one response: a query, a mutation or one message of a subscription. */
export class Reader implements Read {
  readonly freshness: Freshness;
  readonly consistency: Consistency;
  readonly budget: ResponseBudget;
  private loaders: Map<string, DataLoader<string, Row | null>> | undefined;
  private pages: Map<string, Promise<Page>> | undefined;

  constructor(
    readonly rows: LiveRows,
    readonly actor: Actor,
    demands: Demands,
  ) {
    this.freshness = new Freshness(rows);
    this.consistency = new Consistency(rows, demands);
    this.budget = rows.budgetFor(demands.caller);
  }

  row<Data>(projection: ReadModel<Data, unknown>, id: string): Promise<Row<Data> | null>;
  row(model: AnyReadModel, id: string): Promise<Row | null> {
    if (!this.rows.has(model)) return Promise.resolve(null);
    this.checkId(model, id);
    this.budget.spend('rows', 1);
    this.loaders ??= new Map();
    let loader = this.loaders.get(model.name);
    if (!loader) this.loaders.set(model.name, (loader = new DataLoader((ids) => this.loadRows(model, ids))));
    return mayBeDropped(loader.load(id));
  }

  page<Data, Lists, Name extends keyof Lists & string, Given extends object = object>(
    projection: ReadModel<Data, Lists>,
    list: Name,
    args?: Only<ListArguments<Data, Lists[Name]>, Given>,
  ): Promise<Page<Row<Data>>>;
  page(model: AnyReadModel, list: string, args: object = {}): Promise<Page> {
    return mayBeDropped(this.findPage(model, list, args));
  }

  /**
   * After this, reads wait for the command that has this consistency token, and nothing read before it is served again.
   */
  sawOwnWrite(token: string): void {
    this.consistency.addOwnWrite(token);
    this.budget.hasStored = true;
    this.loaders = undefined;
    this.pages = undefined;
  }

  /** Throws unless this is an id, of a row that the actor may ask for. */
  checkId(model: AnyReadModel, id: string): void {
    if (!isId(id)) throw badInput('id', ID_RULE);
    if (!mayAsk(model, this.actor, id)) throw refusal(this.actor);
  }

  /**
   * Waits for the request's consistency tokens, and notes how fresh the projection is before anything is read from it.
   */
  async open(model: AnyReadModel): Promise<LiveGeneration & { lacksOwnWrite: boolean }> {
    const standing = await this.consistency.reach(model);
    if (standing !== 'caught-up') this.freshness.caughtUp = false;
    const live = await this.rows.open(model);
    this.freshness.sawProjection(model.name, this.rows.feed.board.view.progress(live.store.name));
    return { lacksOwnWrite: standing === 'behind-own-write', ...live };
  }

  /** Counts a document that the actor may see towards the response's version, and gives its row. */
  accept(document: RowDocument | undefined): Row | null {
    this.freshness.sawVersion(document?.data ? document.version : 0);
    return document ? toRow(document) : null;
  }

  private async loadRows(model: AnyReadModel, ids: readonly string[]): Promise<(Row | null | Error)[]> {
    const found = await this.findRows(model, ids);
    return ids.map((id) => {
      const document = found?.get(id);
      return document && !maySee(model, this.actor, document) ? refusal(this.actor) : this.accept(document);
    });
  }

  /**
   * After the request's own command, a row that lags or cannot be read comes back as null. The old row would be
   * misleading, and an error would invite the client to retry a command that succeeded.
   */
  private async findRows(
    model: AnyReadModel,
    ids: readonly string[],
  ): Promise<ReadonlyMap<string, RowDocument> | undefined> {
    try {
      const { loadRows, lacksOwnWrite } = await this.open(model);
      return lacksOwnWrite ? undefined : await loadRows(ids, this.budget);
    } catch (error) {
      if (!this.consistency.hasWritten || !isMongoFailure(error)) throw error;
      this.freshness.caughtUp = false;
      return undefined;
    }
  }

  private async findPage(model: AnyReadModel, list: string, args: object): Promise<Page> {
    const query = pageQuery(model, list, this.actor, args);
    if (!this.rows.has(model)) return new Page(query.list, [], false);
    this.budget.spend('rows', 1);
    const key = JSON.stringify([model.name, list, query.filters, query.after, query.limit]);
    const loading = (this.pages ??= new Map<string, Promise<Page>>()).get(key) ?? this.loadPage(model, query);
    this.pages.set(key, loading);
    const page = await loading;
    this.budget.spend('rows', page.nodes.length);
    return page;
  }

  private async loadPage(model: AnyReadModel, query: PageQuery): Promise<Page> {
    const found = await (await this.open(model)).loadPage({ ...query, limit: query.limit + 1 }, this.budget);
    const documents = found.slice(0, query.limit);
    if (documents.length === 0) this.freshness.sawVersion(0);
    for (const { version } of documents) this.freshness.sawVersion(version);
    return new Page(query.list, documents, found.length > query.limit);
  }
}
