import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';

test.each([
  ['types flow from the schemas, and a wrong event, field, payload or rule does not compile', 'types'],
  ["the fields that the config adds to a resolver's context are typed", 'types/app-context'],
  ["the first release's template and tutorial still compile", '../fixtures/first-release'],
])('%s', async (_, folder) => {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const project = fileURLToPath(new URL(folder, import.meta.url));
  const { stdout, exitCode } = await execa(process.execPath, [tsc, '-p', project], { reject: false });
  expect({ stdout, exitCode }).toEqual({ stdout: '', exitCode: 0 });
});
