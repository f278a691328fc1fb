import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { checkProjection, given, givenStreams, stream } from 'tidemark/testing';
import { eventJsonSchemas } from '../../src/domain/event-schemas.js';
import config from '../../tidemark.config.js';

/**
 * `test/samples/<aggregate>.json` holds `streams`, events by stream id exactly as they were once stored, and `rows`, by
 * projection and row id, fields that those events must still give. Add to the streams; never change an event.
 */
function samplesOf(aggregate) {
  const file = new URL(`../samples/${aggregate.name}.json`, import.meta.url);
  return { streams: {}, rows: {}, ...(existsSync(file) && JSON.parse(readFileSync(file, 'utf8'))) };
}

const aggregates = config.modules.flatMap((module) => module.aggregates);
const folds = config.modules.flatMap((module) => module.projections).filter(({ sources }) => sources?.length > 0);

describe.each(aggregates)('the aggregate $name', (aggregate) => {
  const { streams, rows } = samplesOf(aggregate);

  test('has a stored sample of every version of every event', () => {
    const sampled = Object.values(streams)
      .flat()
      .map(({ type, dataversion }) => `${aggregate.name}/${type}.v${dataversion}`);
    expect(new Set(sampled)).toEqual(new Set(eventJsonSchemas(aggregate).map(({ name }) => name)));
  });

  test('replays its samples', () => {
    for (const events of Object.values(streams)) expect(() => given(aggregate, events)).not.toThrow();
    expect(folds.map(({ name }) => name)).toEqual(expect.arrayContaining(Object.keys(rows)));
  });
});

test.each(folds)('the projection $name makes the same rows of the samples, however they arrive', async (projection) => {
  const streams = projection.sources.flatMap((source) =>
    Object.entries(samplesOf(source).streams).map(([id, events]) => stream(source, id, events)),
  );
  const folded = givenStreams(projection, streams);
  for (const source of projection.sources) {
    for (const [id, row] of Object.entries(samplesOf(source).rows[projection.name] ?? {})) folded.thenRow(id, row);
  }
  await checkProjection(projection, streams);
});
