import { runsOf } from '../../consumer/runs.js';
import type { HistoryPage, Stretch } from '../../consumer/source.js';
import type { RawEvent } from '../../model/events.js';
import type { ApplyOptions } from './apply-runs.js';
import { Draft } from './draft.js';
import { readRound, writesOf } from './read-round.js';
import { foldRound, newBatch } from './round.js';

/** Small batches make only short-lived objects, which cost the garbage collector next to nothing. */
const BATCH_ENTRIES = 100;
/** A draft writes each row once, so a large draft saves the most where the same rows keep changing. */
const MAX_DRAFT_ENTRIES = 50_000;
/** When each row has its own stream, history seldom returns to a row, so holding many new rows saves no writes. */
const MAX_NEW_ROWS = 1000;
const MAX_DRAFT_BYTES = 16 * 1024 * 1024;

/** Returns false if the events need more than one plain round. The draft must then be dropped. */
async function foldInto(draft: Draft, options: ApplyOptions, events: readonly RawEvent[]): Promise<boolean> {
  const runs = runsOf(events);
  const read = await readRound(options, draft, newBatch(runs));
  if (runs.some(({ filled }) => filled)) return false;
  const outcome = foldRound(options.projection, read.round, read.rows);
  if (outcome.kind === 'folded') draft.add(writesOf(options.store, read, outcome.rows));
  return outcome.kind === 'folded' || outcome.kind === 'nothing-new';
}

/**
 * The fast path through history. It folds into one draft while the previous draft is being written, and calls `stored`
 * for each stretch that has been written. On anything unusual, such as a fold that throws, a gap or a write conflict,
 * it gives up and returns false. The caller then goes on batch by batch, and drops as repeats whatever was written.
 */
export async function applyTogether(
  options: ApplyOptions,
  pages: AsyncIterable<HistoryPage<RawEvent>>,
  stored: (stretch: Stretch) => Promise<void>,
): Promise<boolean> {
  let draft = new Draft(options.store);
  let stretch: Stretch | undefined;
  let writing = Promise.resolve(true);

  async function store(full: Draft, covered: Stretch | undefined): Promise<boolean> {
    await options.writable();
    if (!(await full.commit())) return false;
    if (covered) await stored(covered);
    return true;
  }

  async function turnOver(): Promise<boolean> {
    if (!(await writing)) return false;
    writing = store(draft, stretch).catch(() => false);
    [draft, stretch] = [new Draft(options.store, draft), undefined];
    return true;
  }

  async function foldAll(): Promise<boolean> {
    for await (const { batches, cursor, entries } of pages) {
      for (const events of batches(BATCH_ENTRIES)) {
        if (!(await foldInto(draft, options, events))) return false;
        if (draft.bytes >= MAX_DRAFT_BYTES && !(await turnOver())) return false;
      }
      stretch = { cursor, entries: entries + (stretch?.entries ?? 0) };
      const isFull =
        stretch.entries >= MAX_DRAFT_ENTRIES || (!options.projection.gathers && draft.newRows >= MAX_NEW_ROWS);
      if (isFull && !(await turnOver())) return false;
    }
    return turnOver();
  }

  const isFolded = await foldAll().catch(() => false);
  return (await writing) && isFolded;
}
