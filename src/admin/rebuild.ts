import { rejected } from '../errors.js';
import { pause } from '../concurrency/retry.js';
import { beginRebuild, codeOf } from '../projector/rebuilding/control.js';
import type { Generation } from '../rows/generation.js';
import type { RebuildReport } from './reports.js';
import { rebuildReport } from './status.js';
import { builderNamed, type System } from './system.js';

const POLL_MS = 200;

/** Asks the projectors for a new generation, or finds the one that they are building. */
export async function startRebuild(system: System, projection: string): Promise<Generation> {
  const builder = builderNamed(system, projection);
  await builder.checkRebuild?.();
  const code = codeOf(builder.model, await builder.epoch());
  const { board } = system;
  const control = await board.changeControl(projection, (now) => beginRebuild(now, code, board.clock.latest()));
  const { version, epoch, generation } = control.next ?? control.live;
  return { version, epoch, generation };
}

/** Reports on a generation until it is live. It throws if that cannot happen without an operator. */
export async function* followRebuild(
  system: System,
  projection: string,
  { generation }: Generation,
): AsyncGenerator<RebuildReport> {
  for (; ; await pause(POLL_MS)) {
    const control = await system.board.readControl(projection);
    if (control?.live.generation === generation) return;
    const report = await rebuildReport(system, projection, control);
    if (report?.generation !== generation)
      throw rejected('REBUILD_REPLACED', 'Another rebuild has taken the place of this one.');
    if (report.blockedBy !== null) {
      throw rejected(
        'REBUILD_BLOCKED',
        `The new generation has parked ${report.blockedBy}, so the old one stays live. See \`tidemark dead-letters list\`; the switch follows once that stream is redriven.`,
      );
    }
    yield report;
  }
}
