import { describe, expect, test } from '@jest/globals';
import { money } from 'tidemark';
import { z } from 'zod';
import {
  beginRebuild,
  codeOf,
  deploy,
  finishKeys,
  isBuiltBy,
  switchToNext,
  unversionedChanges,
} from '../../src/projector/rebuilding/control.js';
import type { Control } from '../../src/rows/generation.js';
import { modelOf } from '../support/shapes.js';

const NOW = 1000;
const FIELDS = { name: z.string(), year: z.int() };
const BY_NAME = { all: { sort: { name: 'asc' } } } as const;
const KEYS = { name: 'text' } as const;

const code = (...model: Parameters<typeof modelOf>) => codeOf(modelOf(...model), 1);
const keyed = code(FIELDS, BY_NAME);
const keyedV2 = code(FIELDS, BY_NAME, 2);
const unkeyed = code(FIELDS, { all: { sort: { year: 'asc' } } });
const changed = code({ ...FIELDS, price: money() }, BY_NAME);

const stored = (draft: Omit<Control, 'sequence'>): Control => ({ ...draft, sequence: 1 });
const deployed = (control: Control | undefined, by = keyed, development = false): Control =>
  stored(deploy(control, by, NOW, development));

/** As format 1 has it, with no shape and no sort keys. */
const released = stored({
  format: 1,
  live: { generation: 1, version: 1, epoch: 1 },
  next: null,
  retired: [],
  generations: 1,
  frozenUntil: 0,
});

describe('sort keys', () => {
  test('a new projection is read by its keys from the start', () => {
    expect(deployed(undefined).live.keyed).toEqual({ ready: KEYS, wanted: KEYS });
  });

  test('rows of format 1 take the shape of the code and want its keys, with no rebuild', () => {
    expect(deployed(released)).toEqual({
      ...released,
      format: 2,
      live: { ...released.live, shape: keyed.shape, keyed: { ready: {}, wanted: KEYS } },
    });
  });

  test('starting the same code again changes nothing, while keys are filled in or after', () => {
    for (const control of [deployed(released), deployed(undefined)]) expect(deploy(control, keyed, NOW)).toBe(control);
  });

  test('lists are read by the keys once they are filled in', () => {
    expect(finishKeys(deployed(released), 1, KEYS).live.keyed).toEqual({ ready: KEYS, wanted: KEYS });
  });

  test('keys count for nothing if they were filled in for another generation, or are no longer wanted', () => {
    const control = deployed(released);
    expect(finishKeys(control, 2, KEYS)).toBe(control);
    expect(finishKeys(control, 1, { name: 'form' })).toBe(control);
  });

  test('a row that is declared later is recorded, and lists keep the old keys until the new are filled in', () => {
    expect(deployed(deployed(undefined, code(undefined, BY_NAME)))).toMatchObject({
      live: { generation: 1, shape: keyed.shape, keyed: { ready: { name: 'form' }, wanted: KEYS } },
      next: null,
    });
  });
});

describe('the format', () => {
  test('is 2 for a new projection with sort keys', () => {
    expect(deployed(undefined).format).toBe(2);
  });

  test('stays 1 for a projection that needs none', () => {
    const rebuilding = stored(beginRebuild(released, unkeyed, NOW));
    const controls = [deployed(undefined, unkeyed), deployed(released, unkeyed), switchToNext(rebuilding, NOW)];
    expect(controls.map(({ format }) => format)).toEqual([1, 1, 1]);
  });

  test('stays 1 while a higher version is built, and is 2 from the switch', () => {
    const rebuilding = deployed(deployed(released, keyedV2), keyedV2);
    expect(rebuilding).toMatchObject({ format: 1, live: released.live, next: { version: 2 } });
    expect(switchToNext(rebuilding, NOW)).toMatchObject({ format: 2, live: { version: 2 }, next: null });
  });

  test('is 2 from the start of a rebuild of the same version, which an older build would write to', () => {
    expect(beginRebuild(released, keyed, NOW).format).toBe(2);
  });

  test('is 2 once keys are wanted for a generation that an older build began', () => {
    const rebuilding = { ...released, next: { generation: 2, version: 2, epoch: 1 }, generations: 2 };
    expect(deployed(rebuilding, keyedV2)).toMatchObject({ format: 2, next: { keyed: { ready: {}, wanted: KEYS } } });
  });

  test('never falls', () => {
    const rebuilding = deployed(deployed(undefined), { ...unkeyed, version: 2 });
    expect(switchToNext(rebuilding, NOW).format).toBe(2);
  });
});

describe('a changed shape', () => {
  const control = deployed(undefined);

  test('with the same version is named, changes nothing, and may not write', () => {
    expect(unversionedChanges(control, changed)).toEqual(['the field price is new']);
    expect(deploy(control, changed, NOW)).toBe(control);
    expect(isBuiltBy(control.live, changed)).toBe(false);
  });

  test('with a higher version is rebuilt, while the old code still starts', () => {
    const higher = { ...changed, version: 2 };
    expect(unversionedChanges(control, higher)).toEqual([]);
    const rebuilding = deployed(control, higher);
    expect(rebuilding.next).toEqual({ ...higher, generation: 2 });
    expect(unversionedChanges(rebuilding, keyed)).toEqual([]);
    expect(deploy(rebuilding, keyed, NOW)).toBe(rebuilding);
  });

  test('is named also against a generation that is still being built', () => {
    expect(unversionedChanges(deployed(control, keyedV2), { ...changed, version: 2 })).toEqual([
      'the field price is new',
    ]);
  });

  test('is rebuilt in development, once', () => {
    const rebuilding = deployed(control, changed, true);
    expect(rebuilding).toMatchObject({ live: control.live, next: { ...changed, generation: 2 } });
    expect(deploy(rebuilding, changed, NOW, true)).toBe(rebuilding);
  });

  test('that is undone in development gives up the generation that it began', () => {
    expect(deployed(deployed(control, changed, true), keyed, true)).toMatchObject({
      next: { ...keyed, generation: 3 },
      retired: [{ generation: 2, at: NOW }],
    });
  });
});
