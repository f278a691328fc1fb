import { allEnded } from '../concurrency/all-ended.js';
import { rejected } from '../errors.js';
import { pause, withScope } from '../concurrency/retry.js';
import { targetOf, type Builder, type Target } from '../projector/builder.js';
import { reconcilePass } from '../projector/reconciling/reconcile-pass.js';
import { boardIds } from '../rows/board.js';
import { withDrainedAsOf } from './drained.js';
import type { FindingReport, ReconcileReport } from './reports.js';
import { builderNamed, type System } from './system.js';

const MAX_FINDINGS = 1000;

async function reconcileGeneration(
  system: System,
  builder: Builder,
  generation: Target,
  repair: boolean,
  signal: AbortSignal,
): Promise<ReconcileReport> {
  const target = withDrainedAsOf(system, builder, generation);
  // By row, since one can be met twice in a pass.
  const findings = new Map<string, FindingReport>();
  const report = { rows: 0, repaired: 0, drift: 0, undecided: 0 };
  await target.refresh();
  const startedAt = new Date(system.board.clock.earliest());
  for await (const slice of reconcilePass(builder, target, { startedAt, cursor: null, repair }, signal)) {
    report.rows += slice.rows;
    report.undecided += slice.undecided?.length ?? 0;
    for (const { key: row, kind, fields, repaired } of slice.outcomes) {
      const known = findings.get(row);
      if (known) report[known.repaired ? 'repaired' : 'drift']--;
      report[repaired ? 'repaired' : 'drift']++;
      if (known || findings.size < MAX_FINDINGS)
        findings.set(row, { projection: builder.model.name, row, kind, fields, repaired });
    }
    if (slice.waitMs) await pause(slice.waitMs).then(() => target.refresh());
  }
  return { ...report, findings: [...findings.values()] };
}

/**
 * If a rebuild switches meanwhile, the old generation is about to be dropped, so the pass starts again on the new one.
 */
async function reconcileLive(system: System, builder: Builder, repair: boolean): Promise<ReconcileReport[]> {
  const { name, version } = builder.model;
  const { board } = system;
  const live = (await board.readControl(name))?.live;
  if (!live) return [];
  if (live.version !== version) {
    const message = `The rows of ${name} are of version ${live.version}, and this code is version ${version}.`;
    throw rejected('OTHER_VERSION', message);
  }
  return withScope(new AbortController().signal, async (signal, abort) => {
    const stopIfSwitched = (): void => {
      if (board.view.control(name)?.live.generation !== live.generation) abort();
    };
    board.view.listen(boardIds.control(name), stopIfSwitched, signal);
    try {
      return [await reconcileGeneration(system, builder, targetOf(system, builder.model, live), repair, signal)];
    } catch (error) {
      if (!signal.aborted) throw error;
      return reconcileLive(system, builder, repair);
    }
  });
}

/** One whole pass over a projection, or over all of them, at full speed. */
export async function reconcile(
  system: System,
  options: { projection?: string; repair: boolean },
): Promise<ReconcileReport> {
  const builders = options.projection === undefined ? system.builders : [builderNamed(system, options.projection)];
  const reports = (await allEnded(builders.map((builder) => reconcileLive(system, builder, options.repair)))).flat();
  const total = (count: Exclude<keyof ReconcileReport, 'findings'>): number =>
    reports.reduce((sum, report) => sum + report[count], 0);
  return {
    rows: total('rows'),
    repaired: total('repaired'),
    drift: total('drift'),
    undecided: total('undecided'),
    findings: reports.flatMap(({ findings }) => findings).slice(0, MAX_FINDINGS),
  };
}
