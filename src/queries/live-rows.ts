import type { mongo } from 'mongoose';
import type { AnyReadModel } from '../model/read-model.js';
import { ResponseBudget, responseMemory } from '../limits/response-budget.js';
import { batched } from '../mongo/batcher.js';
import { withReadDeadline } from '../mongo/read-deadline.js';
import { SecondaryReads } from '../mongo/secondary-reads.js';
import type { Progress } from '../rows/board.js';
import {
  isSameGeneration,
  generationName,
  FIRST_GENERATION,
  withCurrentKeys,
  type Generation,
} from '../rows/generation.js';
import type { ListedRow } from '../rows/cursor.js';
import type { Feed } from '../rows/feed.js';
import { readPage, type PageQuery } from '../rows/page.js';
import { RowStore, type Versioned } from '../rows/row-store.js';
import { ReadTurns } from './read-turns.js';
import { rowBatches, type LoadRows } from './row-batches.js';
import { TokenWaits } from './token-waits.js';

type LoadPage = (query: PageQuery, budget: ResponseBudget) => Promise<ListedRow[]>;
type Load<Stored> = (ids: readonly string[]) => Promise<ReadonlyMap<string, Stored>>;

/** The generation of a projection that is being read, with reads that concurrent requests share. */
export interface LiveGeneration {
  readonly store: RowStore;
  readonly loadRows: LoadRows;
  readonly loadPage: LoadPage;
  readonly loadVersions: Load<Versioned>;
  /**
   * These two always read the primary, since a subscriber may have reconnected from a gateway that was further ahead.
   */
  readonly loadNewest: LoadRows;
  readonly loadNewestPage: LoadPage;
}

function shared<Stored>(read: Load<Stored>): Load<Stored> {
  const load = batched(async (requests: (readonly string[])[]) => {
    const found = await read([...new Set(requests.flat())]);
    return requests.map(() => found);
  });
  return (ids) => withReadDeadline(load(ids));
}

/** The read side's only access to data: the live generations of the running modules' projections. It has no log. */
export class LiveRows {
  readonly waits: TokenWaits;
  private readonly memory = responseMemory();
  private readonly turns = new ReadTurns();
  private readonly generations = new Map<string, LiveGeneration>();
  private readonly byName: ReadonlyMap<string, AnyReadModel>;
  private readonly secondaries: SecondaryReads | undefined;

  constructor(
    readonly feed: Feed,
    readonly models: readonly AnyReadModel[],
    onSecondaries = false,
  ) {
    this.waits = new TokenWaits(this);
    this.byName = new Map(models.map((model) => [model.name, model]));
    this.secondaries = onSecondaries ? new SecondaryReads(feed.board.database, () => feed.time) : undefined;
  }

  /** For one response, within its caller's share of this process's memory. */
  budgetFor(caller: string): ResponseBudget {
    return new ResponseBudget(this.memory, caller);
  }

  /** False for a projection of a module that this process does not run. */
  has(model: AnyReadModel): boolean {
    return this.byName.has(model.name);
  }

  /**
   * The aggregates whose consistency tokens concern a projection. For one of topics, only the running app knows what
   * feeds them.
   */
  follows(model: AnyReadModel): readonly string[] {
    return (this.byName.get(model.name) ?? model).follows;
  }

  async open(model: AnyReadModel): Promise<LiveGeneration> {
    const generation = await this.feed.liveGeneration(model.name);
    const known = this.generations.get(model.name);
    if (
      known &&
      isSameGeneration(known.store.generation, generation) &&
      known.store.generation.epoch === generation.epoch
    )
      return known;
    const live = this.liveGeneration(
      model,
      withCurrentKeys(generation, () => this.feed.board.view.control(model.name)),
    );
    if (this.secondaries) {
      // The switch to this generation may have been read from the primary, ahead of the feed.
      await withReadDeadline(this.secondaries.catchUp());
    }
    this.generations.set(model.name, live);
    return live;
  }

  progress(model: AnyReadModel): Progress {
    const { view } = this.feed.board;
    return view.progress(generationName(model.name, this.generationOf(model).generation));
  }

  generationOf(model: AnyReadModel): Generation {
    return this.feed.board.view.control(model.name)?.live ?? FIRST_GENERATION;
  }

  private liveGeneration(model: AnyReadModel, generation: Generation): LiveGeneration {
    const { secondaries } = this;
    const store = new RowStore(this.feed.board.database, model, generation);
    const replica = secondaries && new RowStore(secondaries.database, model, generation);
    const read = <Result>(work: (from: RowStore, session?: mongo.ClientSession) => Promise<Result>): Promise<Result> =>
      replica
        ? secondaries.read(
            (session) => work(replica, session),
            () => work(store),
          )
        : work(store);
    const loadRows = rowBatches((ids, take) => read((from, session) => from.scanRows(ids, take, session)), this.turns);
    const inTurn =
      (load: LoadPage): LoadPage =>
      (query, budget) =>
        withReadDeadline(this.turns.read(budget, () => load(query, budget)));
    return {
      store,
      loadRows,
      loadPage: inTurn((query, budget) => read((from, session) => readPage(from, query, budget, session))),
      loadVersions: shared((ids) => read((from, session) => from.readBareVersions(ids, session))),
      loadNewest: replica ? rowBatches((ids, take) => store.scanRows(ids, take), this.turns) : loadRows,
      loadNewestPage: inTurn((query, budget) => readPage(store, query, budget)),
    };
  }
}
