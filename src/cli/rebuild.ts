import { SingleBar } from 'cli-progress';
import { Command } from 'commander';
import { followRebuild, startRebuild } from '../admin/rebuild.js';
import { builderNamed } from '../admin/system.js';
import type { Engine } from '../app/engine.js';
import { relaysFor } from '../app/roles.js';
import { pause, withScope } from '../concurrency/retry.js';
import { superviseProjection } from '../projector/supervisor.js';
import { generationName, type Generation } from '../rows/generation.js';
import { jsonOption } from './options.js';
import { report } from './output.js';
import { withEngine } from './with-engine.js';

/** A running projector shows some progress well within this. */
const STALLED_MS = 12_000;
/** A live generation that lags by more has no projector running, or no relay. */
const UNATTENDED_MS = 3000;

/** Follows the running projectors as they build the generation. If there are none, this process does their work. */
async function rebuild(
  engine: Engine,
  projection: string,
  signal: AbortSignal,
  abort: () => void,
): Promise<Generation> {
  const builder = builderNamed(engine, projection);
  // Fail now if Kafka is down, since a projector would wait for it silently.
  await engine.brokers.topics();
  const generation = await startRebuild(engine, projection);
  const { view } = engine.board;
  const { live } = view.control(projection)!;
  const lagMs = view.lagOf(view.progress(generationName(projection, live.generation)).asOf);
  const attended = live.version === generation.version && (lagMs ?? Infinity) < UNATTENDED_MS;
  const own: Promise<void>[] = [];
  const takeOver = (): void => {
    if (own.length === 0)
      own.push(superviseProjection(engine, builder, signal), ...relaysFor(engine, builder.model.follows, signal));
  };

  const bar = new SingleBar({
    format: `${projection} {bar} {percentage}%  {value} of {total}`,
    noTTYOutput: true,
    notTTYSchedule: 1000,
    stream: process.stderr,
    hideCursor: false,
    linewrap: true,
  });
  bar.start(0, 0);
  try {
    if (!attended) takeOver();
    let moved = { done: -1, at: performance.now() };
    for await (const { done, total } of followRebuild(engine, projection, generation)) {
      bar.setTotal(total);
      bar.update(done);
      if (done !== moved.done) moved = { done, at: performance.now() };
      if (performance.now() - moved.at > STALLED_MS) takeOver();
    }
    bar.update(bar.getTotal());
    // With no other projector to drop the old generation, this one stays until it has.
    while (own.length > 0 && !isFinished(engine, projection, generation)) await pause(100);
    return generation;
  } finally {
    bar.stop();
    abort();
    await Promise.all(own);
  }
}

function isFinished({ board }: Engine, projection: string, { generation }: Generation): boolean {
  return (
    board.view.control(projection)?.retired.length === 0 &&
    board.view.progress(generationName(projection, generation)).asOf !== null
  );
}

export function rebuildCommand(): Command {
  return new Command('rebuild')
    .argument('<projection>')
    .addOption(jsonOption())
    .action(async (projection: string, { json }: { json?: boolean }) => {
      const generation = await withEngine(undefined, (engine) =>
        withScope(new AbortController().signal, (signal, abort) => rebuild(engine, projection, signal, abort)),
      );
      report(
        { projection, ...generation },
        json,
        () => `Generation ${generation.generation} of ${projection} is live.`,
      );
    });
}
