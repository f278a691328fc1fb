import type { mongo } from 'mongoose';
import type { Logger } from 'pino';
import { CLOCK_SKEW_MS } from '../consistency/clock.js';
import { tickOf } from '../consistency/instant.js';
import { keepRunning, withScope } from '../concurrency/retry.js';
import { followChanges, resumeTokenNow, type ResumeToken } from '../mongo/changes.js';
import { isHistoryLost } from '../mongo/failures.js';
import { withReadDeadline } from '../mongo/read-deadline.js';
import type { BoardStore } from './board-store.js';
import { BOARD, type BoardDocument } from './board.js';
import { CONTROL_MAX_AGE_MS, FENCE_MAX_AGE_MS, FIRST_GENERATION, type Generation } from './generation.js';
import type { CheckpointDocument, RowDocument } from './documents.js';
import { Watchers } from './watchers.js';

interface Change {
  readonly collection: string;
  readonly id: string;
  readonly wallTime: Date;
  readonly clusterTime: mongo.Timestamp;
  readonly fullDocument?: mongo.Document;
  readonly updatedFields?: Record<string, unknown>;
}

function pipeline(collections: readonly string[]): mongo.Document[] {
  return [
    {
      $match: {
        operationType: { $in: ['insert', 'replace', 'update', 'delete'] },
        'ns.coll': { $in: [BOARD, ...collections] },
      },
    },
    {
      $project: {
        wallTime: 1,
        clusterTime: 1,
        fullDocument: 1,
        collection: '$ns.coll',
        id: '$documentKey._id',
        updatedFields: '$updateDescription.updatedFields',
      },
    },
  ];
}

/**
 * A process's one change stream on the read database. Row changes and board updates arrive through it in order, so an
 * `asOf` never arrives before the rows that it covers. Besides the board, it includes only the collections that someone
 * has recently watched, so a gateway does not pay for every change of every projection.
 */
export class Feed {
  readonly watchers: Watchers;
  /** MongoDB's time of the newest change that has been passed on. */
  time: mongo.Timestamp | undefined;
  private resumeToken: ResumeToken | undefined;
  /** The time, by MongoDB's clock, up to which changes have been received. */
  private seenThrough = 0;
  private reopen: (() => void) | undefined;
  private readonly firstLoad = Promise.withResolvers<void>();

  /** Resolves once the board has first been read. */
  readonly loaded = this.firstLoad.promise;

  constructor(
    readonly board: BoardStore,
    private readonly logger: Logger,
  ) {
    this.watchers = new Watchers(board.view, () => this.reopen?.());
  }

  run(signal: AbortSignal): Promise<void> {
    return keepRunning(this.logger, signal, async () => {
      try {
        if (!this.resumeToken) await this.load();
        while (!signal.aborted) await withScope(signal, (scope, abort) => this.follow(scope, abort));
      } catch (error) {
        if (isHistoryLost(error)) this.resumeToken = undefined;
        throw error;
      }
    });
  }

  /** True while the view of the board is at most a few seconds behind. */
  get isCurrent(): boolean {
    return this.lagMs < CONTROL_MAX_AGE_MS;
  }

  /** True once every change that was made before this time, by the board's clock, has been passed on. */
  hasPassed(time: number): boolean {
    return this.seenThrough > time + CLOCK_SKEW_MS;
  }

  /**
   * The generation to read. If a rebuild may have switched without the feed showing it yet, this asks MongoDB first.
   */
  async liveGeneration(projection: string): Promise<Generation> {
    if (this.mayHaveSwitched(projection)) await withReadDeadline(this.board.readControl(projection));
    return this.board.view.control(projection)?.live ?? FIRST_GENERATION;
  }

  /**
   * A rebuild freezes the old generation at least FENCE_MAX_AGE_MS before it switches. If our feed lags by less than
   * that, we have already seen the freeze; otherwise we must ask MongoDB.
   */
  private mayHaveSwitched(projection: string): boolean {
    const control = this.board.view.control(projection);
    if (!control?.next) return !this.isCurrent;
    return control.frozenUntil !== 0 || this.lagMs > FENCE_MAX_AGE_MS;
  }

  /**
   * If MongoDB's clock was set back, `seenThrough` lies in the future and proves nothing, so that counts as lag too.
   */
  private get lagMs(): number {
    return Math.abs(this.board.clock.latest() - this.seenThrough);
  }

  private reach(time: mongo.Timestamp): void {
    this.time = time;
    this.board.heard = tickOf(time);
  }

  private async load(): Promise<void> {
    const documents = await this.board.documents();
    const clock = await this.board.clock.known();
    // Take the resume token before reading, so that no change is missed. Some may come twice; the view keeps the newer.
    const resumeToken = await resumeTokenNow(this.board.database);
    const found = await documents.find({}).toArray();
    this.reach((await resumeTokenNow(this.board.database)).startAtOperationTime);
    if (await this.board.forgetTicksAfter(this.board.heard, found)) return this.load();
    this.board.view.reset(found);
    this.seenThrough = clock.earliest();
    this.firstLoad.resolve();
    this.watchers.lookAgain();
    this.resumeToken = resumeToken;
  }

  /**
   * Follows the change stream until the set of watched collections changes. The next stream starts from the same resume
   * token, and a watcher reads only after it has begun to listen, so it misses nothing. A batch that arrives after the
   * abort was filtered for the old set, and must not move the resume token.
   */
  private async follow(signal: AbortSignal, reopen: () => void): Promise<void> {
    this.reopen = reopen;
    const followed = this.watchers.followed();
    const only = followed.length === 0 ? BOARD : undefined;
    const stream = followChanges<Change>(this.board.database, pipeline(followed), this.resumeToken!, signal, only);
    for await (const { changes, resumeToken } of stream) {
      if (signal.aborted) return;
      const time = changes.at(-1)?.clusterTime;
      if (time?.greaterThan(this.time!)) this.reach(time);
      for (const change of changes) this.apply(change);
      this.resumeToken = resumeToken;
      this.seenThrough = changes.at(-1)?.wallTime.getTime() ?? this.board.clock.earliest();
      // A stream can only resume from a change that its filter includes, so collections are dropped only when the last
      // change was to the board, which every filter includes.
      if (changes.at(-1)?.collection === BOARD) this.watchers.forgetUnwatched();
    }
  }

  private apply({ collection, id, fullDocument, updatedFields }: Change): void {
    const { view } = this.board;
    if (collection !== BOARD) this.watchers.tell(collection, id, fullDocument as RowDocument | CheckpointDocument);
    else if (fullDocument) view.replace(fullDocument as BoardDocument);
    else if (updatedFields) view.update(id, updatedFields);
    else view.remove(id);
  }
}
