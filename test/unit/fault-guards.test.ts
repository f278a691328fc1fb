import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { GUARDS } from '../faults/guards.js';

// CI makes no run with `--without`, so nothing else would show that the engine has moved away from a patch.
test.each(Object.entries(GUARDS))('the built engine has the guard %s in exactly one place', (_, { file, code }) => {
  const built = readFileSync(new URL(`../../dist/${file}`, import.meta.url), 'utf8');
  expect(built.split(code).length - 1).toBe(1);
});
