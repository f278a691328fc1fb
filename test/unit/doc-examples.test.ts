import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';

const root = new URL('../../', import.meta.url);
const read = (path: string | URL): string => readFileSync(new URL(path, root), 'utf8');
const unindented = (text: string): string => text.replace(/^ +/gm, '');
const blocksOf = (page: string) => [...page.matchAll(/^```(\w*)\n([^]*?)^```/gm)];

/** A page's part from the first heading up to the second. */
const between = (page: string, from: string, to?: string): string =>
  page.slice(page.indexOf(from), to ? page.indexOf(to) : undefined);

test.each([
  ['README.md', '## A whole domain', '## Try it'],
  ['docs/tutorial.md', '# Tutorial', undefined],
  ['docs/api.md', '# API', '## Your own HTTP server'],
  ['docs/api.md', '## Testing', undefined],
])('each code block of %s from "%s" is an excerpt of the file that is linked last before it', (path, from, to) => {
  const page = between(read(path), from, to);
  const blocks = blocksOf(page).filter(([, language]) => language !== 'sh');
  expect(blocks.length).toBeGreaterThan(1);
  for (const { 2: code, index } of blocks) {
    const [, file] = [...page.slice(0, index).matchAll(/\]\((\S+\.(?:ts|graphql))\)/g)].at(-1)!;
    expect(unindented(read(new URL(file, new URL(path, root))))).toContain(unindented(code));
  }
});

const entryPoints = Object.values<{ default?: string }>(JSON.parse(read('package.json')).exports).flatMap(
  (entry) => entry.default?.replace('./dist/', 'src/').replace(/\.js$/, '.ts') ?? [],
);

test.each(entryPoints)('the API page names each export of %s, and the manual shows each value in use', (path) => {
  const exported = [
    ...read(path).matchAll(/^export (type |interface )?(?:\{([^}]+)\}|(?:async function |function )?(\w+))/gm),
  ];
  const names = exported.flatMap(([, isType, several, one]) =>
    (several?.match(/\w+/g) ?? [one]).map((name) => ({ name, isType })),
  );
  const pages = readdirSync(new URL('docs/', root)).filter((name) => name.endsWith('.md'));
  const examples = pages.flatMap((name) => blocksOf(read(`docs/${name}`)).map(([block]) => block)).join('\n');
  const lacking = (text: string, wanted: typeof names): string[] =>
    wanted.map(({ name }) => name).filter((name) => !new RegExp(`\\b${name}\\b`).test(text));

  expect(names.length).toBeGreaterThan(0);
  expect(lacking(read('docs/api.md'), names)).toEqual([]);
  const values = names.filter(({ isType }) => !isType);
  expect(lacking(examples, values)).toEqual([]);
});
