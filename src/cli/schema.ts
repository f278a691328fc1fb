import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Command, Option } from 'commander';
import { printSchema, stripIgnoredCharacters } from 'graphql';
import { z } from 'zod';
import { appSchema } from '../app/schema.js';
import type { Config } from '../model/config.js';
import { messageOf, SetupError } from '../errors.js';
import { eventJsonSchemas } from '../domain/event-schemas.js';
import { forgottenVersion, shapeChanges, shapeOf } from '../domain/projection-shape.js';
import type { AnyReadModel } from '../model/read-model.js';
import { whyNotAccepted, type JsonSchema } from '../domain/schema-change.js';
import { loadConfig } from './load-config.js';

const SDL = 'schema/schema.graphql';
const EVENTS = 'schema/events';
const PROJECTIONS = 'schema/projections';

const descriptions = z.record(z.string(), z.string());
const recordedShape = z.object({ version: z.int(), row: descriptions.nullable(), lists: descriptions });

function readJson(path: string): JsonSchema {
  const text = readText(path);
  try {
    return z.looseObject({}).parse(JSON.parse(text));
  } catch (error) {
    const problem = error instanceof SyntaxError ? messageOf(error) : 'expected an object';
    throw new SetupError(`${path} is not a JSON Schema in UTF-8: ${problem}. Restore it from version control.`);
  }
}

function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(path));
}

function storedEventFiles(): string[] {
  const names = existsSync(EVENTS) ? readdirSync(EVENTS, { recursive: true, encoding: 'utf8' }) : [];
  return names.filter((name) => /\.v\d+\.json$/.test(name)).map((name) => `${EVENTS}/${name.replaceAll('\\', '/')}`);
}

function storedProjectionFiles(): string[] {
  const names = existsSync(PROJECTIONS) ? readdirSync(PROJECTIONS) : [];
  return names.filter((name) => name.endsWith('.json')).map((name) => `${PROJECTIONS}/${name}`);
}

function readShape(path: string): z.infer<typeof recordedShape> {
  try {
    return recordedShape.parse(JSON.parse(readText(path)));
  } catch {
    throw new SetupError(`${path} is not the shape of a projection. Restore it from version control.`);
  }
}

/** The files record the shape of stored rows at a version, so a changed shape with the same version is refused. */
function checkVersions(projections: ReadonlyMap<string, AnyReadModel>): void {
  const forgotten = [...projections].flatMap(([path, model]) => {
    const recorded = existsSync(path) ? readShape(path) : undefined;
    const changes = recorded?.version === model.version ? shapeChanges(recorded, shapeOf(model)) : [];
    return changes.length > 0 ? forgottenVersion(model, changes) : [];
  });
  if (forgotten.length === 0) return;
  throw new SetupError(
    `${forgotten.join('\n')}\nIf that version was never deployed, run \`tidemark schema --force\` instead.`,
  );
}

function jsonText(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

function lexemesOf(sdl: string): string | undefined {
  try {
    return stripIgnoredCharacters(sdl.replace(/[ \t]+$/gm, ''));
  } catch {
    return undefined;
  }
}

/** Ignores line endings and formatting, which git or an editor may change. */
function isCurrent(path: string, text: string): boolean {
  if (!existsSync(path)) return false;
  return path === SDL
    ? lexemesOf(readText(path)) === lexemesOf(text)
    : isDeepStrictEqual(readJson(path), JSON.parse(text));
}

function emit(config: Config, { check, force }: { check?: boolean; force?: boolean }): void {
  const events = new Map(
    config.modules
      .flatMap(({ aggregates }) => aggregates.flatMap(eventJsonSchemas))
      .map(({ name, schema }) => [`${EVENTS}/${name}.json`, schema]),
  );
  // The files record what stored events may look like, so a schema that accepts less must not overwrite them.
  const broken = force
    ? []
    : storedEventFiles().flatMap((path) => {
        const now = events.get(path);
        const why = now ? whyNotAccepted(readJson(path), now) : 'the code no longer declares this version of the event';
        return why === undefined ? [] : `  ${path}: ${why}`;
      });
  if (broken.length > 0) {
    throw new SetupError(
      `Stored events would no longer be read as they were:\n${broken.join('\n')}\n` +
        'Keep the old shape and add the new one with versioned(old).next(new, upcaster). If no such event was ever stored, run `tidemark schema --force`.',
    );
  }

  const projections = new Map(
    config.modules
      .flatMap((module): AnyReadModel[] => [...module.projections, ...module.tableProjections])
      .map((model) => [`${PROJECTIONS}/${model.name}.json`, model]),
  );
  if (!force) checkVersions(projections);

  const files = new Map([
    [SDL, `${printSchema(appSchema(config.modules))}\n`],
    ...[...events].map(([path, schema]) => [path, jsonText(schema)] as const),
    ...[...projections].map(
      ([path, model]) => [path, jsonText({ version: model.version, ...shapeOf(model) })] as const,
    ),
  ]);
  if (check) {
    const stale = [...files].filter(([path, text]) => !isCurrent(path, text)).map(([path]) => `  ${path}`);
    if (stale.length > 0)
      throw new SetupError(`These files are out of date. Run \`tidemark schema\`.\n${stale.join('\n')}`);
    return void process.stdout.write('schema/ is up to date, and every stored event can be read.\n');
  }
  for (const path of [...storedEventFiles(), ...storedProjectionFiles()]) if (!files.has(path)) rmSync(path);
  for (const [path, text] of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  process.stdout.write(`Wrote ${files.size} files in schema/.\n`);
}

export function schemaCommand(): Command {
  return new Command('schema')
    .option(
      '--check',
      'write nothing; fail if the files are out of date, stored events would not fit, or a projection needs a new version',
    )
    .addOption(new Option('--force', 'accept a change that stored events or rows would not fit').conflicts('check'))
    .action(async (options: { check?: boolean; force?: boolean }) => emit(await loadConfig(), options));
}
