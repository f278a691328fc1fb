import { Command } from 'commander';
import { reconcile } from '../admin/reconcile.js';
import type { ReconcileReport } from '../admin/reports.js';
import { jsonOption, modulesOption } from './options.js';
import { report } from './output.js';
import { findingsTable } from './status.js';
import { withEngine } from './with-engine.js';

function reconcileText({ rows, repaired, drift, undecided, findings }: ReconcileReport): string {
  const lagging = ` Streams not judged, since their projection lags: ${undecided}. See \`tidemark status\`.`;
  const summary = `Rows checked: ${rows}. Repaired: ${repaired}. Still drifted: ${drift}.${undecided > 0 ? lagging : ''}`;
  return findings.length > 0 ? `${findingsTable(findings)}\n\n${summary}` : summary;
}

export function reconcileCommand(): Command {
  return new Command('reconcile')
    .argument('[projection]', 'only this projection')
    .option('--repair', 'rewrite the rows that a new fold can mend', false)
    .addOption(modulesOption())
    .addOption(jsonOption())
    .action(
      async (
        projection: string | undefined,
        { repair, modules, json }: { repair: boolean; modules?: string[]; json?: boolean },
      ) => {
        const result = await withEngine(modules, (engine) => reconcile(engine, { projection, repair }));
        report(result, json, reconcileText);
        if (result.drift > 0) process.exitCode = 1;
      },
    );
}
