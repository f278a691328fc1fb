import type { mongo } from 'mongoose';
import type { AnyReadModel } from '../model/read-model.js';
import { batched } from '../mongo/batcher.js';
import { withReadDeadline } from '../mongo/read-deadline.js';
import { SecondaryReads } from '../mongo/secondary-reads.js';
import type { Progress } from '../rows/board.js';
import { copyName, FIRST_COPY, type Copy } from '../rows/copy.js';
import type { MarkDocument, RowDocument } from '../rows/documents.js';
import type { Feed } from '../rows/feed.js';
import { readPage, type PageQuery } from '../rows/page.js';
import { RowStore } from '../rows/row-store.js';
import { TokenWaits } from './token-waits.js';

type Load<Stored> = (ids: readonly string[]) => Promise<ReadonlyMap<string, Stored>>;

/** The copy of a projection that is being read, with reads that concurrent requests share. */
export interface LiveCopy {
  /** Always on the primary, like `loadNewest`: a subscriber may come from a gateway that had seen more than this one. */
  readonly store: RowStore;
  readonly loadNewest: Load<RowDocument>;
  readonly loadRows: Load<RowDocument>;
  readonly loadVersions: Load<RowDocument | MarkDocument>;
  readonly loadPage: (query: PageQuery) => Promise<RowDocument[]>;
}

function shared<Stored>(read: Load<Stored>): Load<Stored> {
  const load = batched(async (requests: (readonly string[])[]) => {
    const found = await read([...new Set(requests.flat())]);
    return requests.map(() => found);
  });
  return (ids) => withReadDeadline(load(ids));
}

/** All that the read side can reach: the live copies of the running modules' projections, and nothing of the log. */
export class LiveRows {
  readonly waits: TokenWaits;
  private readonly copies = new Map<string, LiveCopy>();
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

  /** False for a projection of a module that this process does not run. */
  has(model: AnyReadModel): boolean {
    return this.byName.has(model.name);
  }

  /** The aggregates whose tokens concern a projection. For one of topics, only the running app knows what feeds them. */
  follows(model: AnyReadModel): readonly string[] {
    return (this.byName.get(model.name) ?? model).follows;
  }

  async open(model: AnyReadModel): Promise<LiveCopy> {
    const copy = await this.feed.liveCopy(model.name);
    const known = this.copies.get(model.name);
    if (known?.store.copy.generation === copy.generation && known.store.copy.epoch === copy.epoch) return known;
    const live = this.liveCopy(model, copy);
    if (this.secondaries) {
      // The switch to this copy may have been read from the primary, ahead of the feed.
      await withReadDeadline(this.secondaries.catchUp());
    }
    this.copies.set(model.name, live);
    return live;
  }

  progress(model: AnyReadModel): Progress {
    const { view } = this.feed.board;
    return view.progress(copyName(model.name, this.copyOf(model).generation));
  }

  copyOf(model: AnyReadModel): Copy {
    return this.feed.board.view.control(model.name)?.live ?? FIRST_COPY;
  }

  private liveCopy(model: AnyReadModel, copy: Copy): LiveCopy {
    const { secondaries } = this;
    const store = new RowStore(this.feed.board.database, model, copy);
    const replica = secondaries && new RowStore(secondaries.database, model, copy);
    const read = <Result>(work: (from: RowStore, session?: mongo.ClientSession) => Promise<Result>): Promise<Result> =>
      replica
        ? secondaries.read(
            (session) => work(replica, session),
            () => work(store),
          )
        : work(store);
    const loadRows = shared((ids) => read((from, session) => from.readRows(ids, session)));
    return {
      store,
      loadRows,
      loadNewest: replica ? shared((ids) => store.readRows(ids)) : loadRows,
      loadVersions: shared((ids) => read((from, session) => from.readVersions(ids, session))),
      loadPage: (query) => withReadDeadline(read((from, session) => readPage(from, query, session))),
    };
  }
}
