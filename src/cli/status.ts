import { Command } from 'commander';
import type { FindingReport, ProjectionReport, StatusReport } from '../admin/reports.js';
import { status } from '../admin/status.js';
import { jsonOption, modulesOption } from './options.js';
import { printable, report, table } from './output.js';
import { withEngine } from './with-engine.js';

export function findingsTable(findings: readonly FindingReport[]): string {
  const rows = findings.map(({ projection, row, kind, fields, repaired }) => [
    projection,
    row,
    repaired ? `${kind}, repaired` : kind,
    fields.join(', '),
  ]);
  return table(['PROJECTION', 'ROW', 'FINDING', 'FIELDS'], rows);
}

function rebuildText({ rebuild }: ProjectionReport): string | null {
  if (!rebuild) return null;
  return rebuild.blockedBy === null ? `${rebuild.done} of ${rebuild.total}` : `blocked by ${rebuild.blockedBy}`;
}

function statusText({ projections, outboxes, deadLetters }: StatusReport): string {
  const findings = projections.flatMap((projection) => projection.findings);
  const rows = projections.map((one) => [
    one.name,
    one.version,
    one.lagMs,
    one.lagEvents,
    one.parked,
    one.drift,
    rebuildText(one),
  ]);
  return [
    table(['PROJECTION', 'VERSION', 'LAG (MS)', 'LAG (EVENTS)', 'PARKED', 'DRIFT', 'REBUILD'], rows),
    table(
      ['OUTBOX', 'BACKLOG'],
      outboxes.map(({ module, backlog }) => [module, backlog]),
    ),
    ...(findings.length > 0 ? [findingsTable(findings)] : []),
    `Dead letters: ${printable(deadLetters)}`,
  ].join('\n\n');
}

export function statusCommand(): Command {
  return new Command('status')
    .addOption(modulesOption())
    .addOption(jsonOption())
    .action(async ({ modules, json }: { modules?: string[]; json?: boolean }) =>
      report(await withEngine(modules, status), json, statusText),
    );
}
