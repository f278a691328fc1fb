import { runsOf } from '../consumer/runs.js';
import type { HistoryPage, Stretch } from '../consumer/source.js';
import type { RawEvent } from '../model/events.js';
import { applyRuns, type ApplyOptions } from './apply-runs.js';
import { Draft } from './draft.js';

/** Few enough entries that what is made of them dies young, which costs the garbage collector next to nothing. */
const BATCH_ENTRIES = 100;
/** A row is written once a draft, so a large one pays where rows change again and again. */
const MAX_DRAFT_ENTRIES = 50_000;
/** New rows of one stream each gain nothing by waiting. */
const MAX_NEW_ROWS = 1000;
const MAX_DRAFT_BYTES = 16 * 1024 * 1024;

/**
 * Folds history into drafts, each while the one before is being written, and tells `stored` of each stretch that is in.
 * It gives up on anything out of the ordinary, such as a fold that throws or an event that is in already, and returns
 * false. The caller then goes on batch by batch, which drops as repeats whatever did get written.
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
    [draft, stretch] = [new Draft(draft), undefined];
    return true;
  }

  async function foldAll(): Promise<boolean> {
    for await (const { batches, cursor, entries } of pages) {
      for (const events of batches(BATCH_ENTRIES)) {
        const runs = runsOf(events);
        const stops = await applyRuns({ ...options, store: draft, writable: () => Promise.resolve() }, runs);
        if (stops.size > 0 || runs.some(({ filled }) => filled)) return false;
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
