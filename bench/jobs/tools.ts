import { execaNode } from 'execa';
import { launchChromium } from '../../test/support/chromium.js';
import { tidemark } from '../contenders/tidemark.js';
import { sampleOrder } from '../data/orders.js';
import { seededTidemark } from '../data/seed-tidemark.js';
import type { Contender } from '../harness/contender.js';
import type { Job } from '../harness/job.js';
import { ROOT } from '../harness/paths.js';
import { stopwatch } from '../harness/stopwatch.js';
import { adminBearer } from '../load/callers.js';
import { withClient } from '../load/client.js';
import { number } from '../report/wording.js';
import { ADMIN_FIELDS, COMMANDS, CONSOLE_PAGES, LONG_COMMANDS } from '../width/tools.js';

const FEW = 100;

/** What operators use: the admin API, the console and the program, on a small store and on a large one. */
export default (async (bench) => {
  const browser = await launchChromium();
  bench.defer(() => browser.close());
  const { id } = sampleOrder(0);

  async function measure({ url, namespace: { env } }: Contender, round: number): Promise<Record<string, number>> {
    const times: Record<string, number> = {};
    const time = async (title: string, work: () => Promise<unknown>): Promise<void> => {
      const elapsed = stopwatch();
      await work();
      times[title] = 1000 * elapsed();
    };
    const authorization = await adminBearer(env);
    for (const [name, query] of Object.entries(ADMIN_FIELDS)) {
      const request = { authorization, body: JSON.stringify({ query: query(id) }), expected: [`"${name}":`] };
      await time(`Admin API: ${name}`, () => withClient(url, (send) => send(request), '/admin/graphql'));
    }

    const page = await browser.newPage();
    await page.goto(`${url}/console`);
    await page.getByLabel('Admin token').fill(authorization.replace('Bearer ', ''));
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: 'Sign out' }).waitFor();
    for (const [name, open] of Object.entries(CONSOLE_PAGES)) {
      const [route, shown] = open(id);
      await page.goto('about:blank');
      await time(`Console: ${name}`, () =>
        page.goto(`${url}/console#${route}`).then(() => page.waitForSelector(shown)),
      );
    }
    await page.close();

    for (const command of round === 1 ? [...COMMANDS, ...LONG_COMMANDS] : []) {
      await time(`tidemark ${command}`, () => execaNode('bin/tidemark.js', command.split(' '), { cwd: ROOT, env }));
    }
    return times;
  }

  const byTitle: Record<string, Record<string, number[]>> = {};
  for (const orders of [FEW, bench.scale.orders]) {
    await bench.fresh(tidemark(), (await seededTidemark(bench, orders)).namespace, async (contender) => {
      for (let round = 1; round <= bench.scale.rounds; round++) {
        for (const [title, ms] of Object.entries(await measure(contender, round))) {
          ((byTitle[title] ??= {})[`${number(orders)} orders`] ??= []).push(ms);
        }
      }
    });
  }
  return Object.entries(byTitle).map(([title, samples]) => ({ title, unit: 'ms', samples, targets: [] }));
}) satisfies Job;
