import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';

const repository = fileURLToPath(new URL('../..', import.meta.url));

const FENCED_CODE = /^ *(`{3,})[^]*?^ *\1/gm;
const INLINE_CODE = /(`+).*?\1/g;
/** `[text](target)`, `[name]: target`, and HTML's `href` and `src`. */
const LINK = /(?:\]\(<?|^\[[^\]^]+\]: +<?|\b(?:href|src)=")([^\s)>"]+)/gm;
const ABSOLUTE_URL = /^[a-z][a-z\d+.-]*:/i;

/** By path. Only Markdown files have their text. */
type Files = ReadonlyMap<string, string>;

/**
 * npm 10 runs `prepare` even with --ignore-scripts, which would rebuild the `dist/` that other tests are running. So npm
 * is asked about a copy with no scripts, made of the entries of `files` as `tidemark init` makes its own.
 */
async function packedFiles(): Promise<Files> {
  const manifest = JSON.parse(await readFile(join(repository, 'package.json'), 'utf8')) as { files: string[] };
  const copy = await mkdtemp(join(tmpdir(), 'tidemark-links-'));
  try {
    for (const entry of [...manifest.files.filter((entry) => !entry.startsWith('!')), 'README.md', 'LICENSE'])
      await cp(join(repository, entry), join(copy, entry), { recursive: true });
    await writeFile(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: undefined }));
    const { stdout } = await execa({ cwd: copy })`npm pack --dry-run --json --ignore-scripts`;
    const [{ files }] = JSON.parse(stdout) as [{ files: { path: string }[] }];
    const packed = new Map<string, string>();
    for (const { path } of files)
      packed.set(path, path.endsWith('.md') ? await readFile(join(copy, path), 'utf8') : '');
    return packed;
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
}

/** As GitHub makes them: a heading that comes again gets `-1`, then `-2`. */
function anchorsIn(markdown: string): Set<string> {
  const anchors = new Set<string>();
  for (const [heading] of markdown.replace(FENCED_CODE, '').matchAll(/(?<=^#{1,6} ).+/gm)) {
    const words = heading.replace(/\]\(.*?\)|[^\p{L}\p{N}_ -]/gu, '');
    const slug = words.toLowerCase().replaceAll(' ', '-');
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}

function linksIn(markdown: string): string[] {
  const prose = markdown.replace(FENCED_CODE, '').replace(INLINE_CODE, '');
  return [...prose.matchAll(LINK)].map(([, target]) => target!).filter((target) => !ABSOLUTE_URL.test(target));
}

function resolves(files: Files, page: string, link: string): boolean {
  const [target, anchor] = decodeURIComponent(link).split('#');
  const path = target ? posix.join(posix.dirname(page), target).replace(/\/$/, '') : page;
  if (!files.has(path)) return [...files.keys()].some((file) => file.startsWith(`${path}/`));
  return !anchor || !path.endsWith('.md') || anchorsIn(files.get(path)!).has(anchor);
}

function brokenLinks(files: Files): string[] {
  return [...files].flatMap(([page, text]) =>
    linksIn(text)
      .filter((link) => !resolves(files, page, link))
      .map((link) => `${page}: ${link}`),
  );
}

test('every relative link in the packed package leads to a packed file, and to a heading that it has', async () => {
  const files = await packedFiles();
  expect(linksIn(files.get('README.md')!)).toContain('docs/tutorial.md');
  expect(brokenLinks(files)).toEqual([]);
});

test('a missing file, folder or heading is a broken link, and what stands in code is no link', () => {
  const page = [
    '# The `page`, again',
    '[a](#the-page-again) [b](../README.md#use-1) [c](../modules/) [d](https://example.com/gone.md) `[e](code.md)`',
    '```sh\n# Comment\n[f](fenced.md)\n```',
    '[`g`](../test/a.test.ts) ![h](gone.png) [i](../module) [j](../README.md#use-2) [k](#comment)',
    '[l]: ../../outside.md',
  ].join('\n');
  const files = new Map([
    ['README.md', '## Use\n## Use'],
    ['docs/page.md', page],
    ['modules/tasks/index.ts', ''],
  ]);
  expect(brokenLinks(files)).toEqual([
    'docs/page.md: ../test/a.test.ts',
    'docs/page.md: gone.png',
    'docs/page.md: ../module',
    'docs/page.md: ../README.md#use-2',
    'docs/page.md: #comment',
    'docs/page.md: ../../outside.md',
  ]);
});
