import { Command } from 'commander';
import { startNewEpoch } from '../admin/restored.js';
import type { Engine } from '../app/engine.js';
import { relaysFor } from '../app/roles.js';
import { pause, withScope } from '../concurrency/retry.js';
import { superviseProjection } from '../projector/supervisor.js';
import { generationName } from '../rows/generation.js';
import { jsonOption } from './options.js';
import { report } from './output.js';
import { withProgress } from './servers.js';
import { withEngine } from './with-engine.js';

/** Done here, so that the app never starts on rows that are half built. */
function buildRows(engine: Engine, progress: (message: string) => void): Promise<void> {
  const { view } = engine.board;
  const builders = engine.builders.filter(({ aggregates }) => aggregates.length > 0);
  return withScope(new AbortController().signal, async (signal, abort) => {
    const relays = relaysFor(
      engine,
      builders.flatMap(({ aggregates }) => aggregates),
      signal,
    );
    const work = [...relays, ...builders.map((builder) => superviseProjection(engine, builder, signal))];
    for (const {
      model: { name },
    } of builders) {
      progress(`Building ${name}`);
      while (view.progress(generationName(name, view.control(name)?.live.generation ?? 0)).asOf === null)
        await pause(100);
    }
    abort();
    await Promise.all(work);
  });
}

export function restoredCommand(): Command {
  return new Command('restored').addOption(jsonOption()).action(async ({ json }: { json?: boolean }) => {
    const epoch = await withEngine(undefined, startNewEpoch);
    // A new engine, since a log remembers the epoch that it was opened in.
    await withEngine(undefined, (engine) => withProgress((progress) => buildRows(engine, progress)));
    report({ epoch }, json, () => `Epoch ${epoch} has begun, and the rows match the log. Start the app.`);
  });
}
