import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';

type Import = readonly [from: string, to: string];

const ROOT = fileURLToPath(new URL('../../src/postgres', import.meta.url));
const files = readdirSync(ROOT, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));

/** Every import and re-export within the folder, those of types included. */
const imports = files.flatMap((file) =>
  [...readFileSync(join(ROOT, file), 'utf8').matchAll(/(?:from |import ?\(?)'(\.[^']*)\.js'/g)]
    .map(([, path]): Import => [file, join(dirname(file), `${path}.ts`)])
    .filter(([, target]) => files.includes(target)),
);

/** Drops imports of what imports nothing, again and again. Only circles, and the ways into them, are left. */
function circlesIn(all: readonly Import[]): readonly Import[] {
  const left = all.filter(([, to]) => all.some(([from]) => from === to));
  return left.length === all.length ? left : circlesIn(left);
}

test('no file of src/postgres is in an import circle', () => {
  expect(imports).toContainEqual(['index.ts', join('tables', 'source.ts')]);
  expect(circlesIn(imports)).toEqual([]);
});

test('no folder of src/postgres is in an import circle', () => {
  const roomOf = (file: string) => (dirname(file) === '.' ? file : dirname(file));
  const between = imports.map(([from, to]): Import => [roomOf(from), roomOf(to)]).filter(([from, to]) => from !== to);
  expect(circlesIn(between)).toEqual([]);
});

test('an import that closes a circle is found', () => {
  const closing: Import = [join('tables', 'source.ts'), 'index.ts'];
  expect(circlesIn([...imports, closing])).toContain(closing);
});
