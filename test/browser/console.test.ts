import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import { defineModule, defineProjection } from 'tidemark';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { task } from '../../templates/app/modules/tasks/task.js';
import { tasksModule } from '../../templates/app/modules/tasks/index.js';
import { launchChromium } from '../support/chromium.js';
import { collection, publish } from '../support/ledger.js';
import { PAGE_MS, visit } from '../support/visit.js';

const MARKUP = '<img src=/missing.png><b>bold</b>';
let isMended = false;

const titles = defineProjection({
  name: 'titles',
  version: 1,
  from: task,
  initial: () => ({ title: '' }),
  evolve: {
    TaskAdded(_row, { title }) {
      if (title === MARKUP && !isMended) throw new Error(`Cannot fold ${title}`);
      return { title };
    },
  },
});

const faults: string[] = [];
let app: TestApp;
let browser: Browser;
let page: Page;

beforeAll(async () => {
  const modules = [tasksModule, defineModule({ name: 'titles', projections: [titles] })];
  app = await startTestApp({ modules, env: { LOG_LEVEL: 'silent', KAFKA_PARTITIONS: '1' } });
  browser = await launchChromium();
}, 240_000);
afterEach(async () => {
  await page?.close();
  expect(faults.splice(0)).toEqual([]);
});
afterAll(async () => {
  await browser?.close();
  await app?.dispose();
});

async function signIn(roles: string[]): Promise<void> {
  await page.getByLabel('Admin token').fill(await app.token('operator', roles));
  await page.keyboard.press('Enter');
}

async function open(route: string): Promise<void> {
  page = await visit(browser, `${app.url}/console#${route}`, faults);
  await signIn(['admin']);
}

async function generationOf(name: string): Promise<number> {
  const { status } = await app.data('{ status { projections { name generation } } }', {}, { path: '/admin/graphql' });
  return status.projections.find((projection) => projection.name === name).generation;
}

test('the console turns away a caller who is not an admin, and one who has signed out', async () => {
  page = await visit(browser, `${app.url}/console`, faults);
  await signIn(['broker']);
  await page.getByRole('alert').filter({ hasText: 'lacks the role admin' }).waitFor();
  expect(await page.getByRole('navigation').count()).toBe(0);
  await signIn(['admin']);
  await page.getByLabel('Projection tasks').waitFor();
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByLabel('Admin token').waitFor();
  expect(await page.evaluate('sessionStorage.length')).toBe(0);
});

test('a record, its stream and its timeline are shown, with no request to any other site', async () => {
  const { streamId } = (await app.send(task.commands.add({ title: 'Followed' }))).receipt;
  await open('topics');
  await page.getByRole('link', { name: 'task-events' }).click();
  await page.getByLabel('Records').getByText('Followed').waitFor();
  // More than a page of records moves the view along, without putting "Loading" in its place.
  const records = await page.getByLabel('Records').elementHandle();
  await Promise.all(Array.from({ length: 11 }, () => app.send(task.commands.add({ title: 'Later' }))));
  await page.getByRole('link', { name: 'Older' }).waitFor();
  await page.getByLabel('Records').getByText('Followed').waitFor({ state: 'detached' });
  expect(await records.evaluate((element) => element.isConnected)).toBe(true);
  await page.getByRole('link', { name: 'Trace' }).click();
  await page.getByLabel('Id', { exact: true }).fill(streamId);
  await page.keyboard.press('Enter');
  await page.getByLabel('Rows of tasks').getByText('Followed').waitFor();
  await page.getByRole('link', { name: 'Everything with its correlation id' }).click();
  await page.getByLabel('Timeline').getByText('TaskAdded').waitFor();
});

test('a dead letter with markup in it is shown as text, and redriven', async () => {
  await open('dead-letters');
  await page.getByText('There are no dead letters.').waitFor();
  const { streamId } = (await app.send(task.commands.add({ title: MARKUP }))).receipt;
  const letter = page.getByLabel(`task/${streamId}`, { exact: true });
  expect(await letter.locator('pre').innerText()).toContain(MARKUP);
  expect(await letter.locator('.cause').innerText()).toContain(MARKUP);
  expect(await page.locator('img, b').count()).toBe(0);
  expect(await letter.getByRole('button').allInnerTexts()).toEqual(['Redrive']);

  isMended = true;
  await letter.getByRole('button', { name: 'Redrive' }).click();
  await page.getByText('There are no dead letters.').waitFor();
  await page.goto(`${app.url}/console#trace?aggregate=task&id=${streamId}`);
  await page.getByLabel('Rows of titles').getByText(MARKUP).waitFor();
});

test('a record that is no event is discarded, once that is confirmed', async () => {
  await publish(app, 'task-events', [{ key: 'stray', value: 'not an event' }]);
  await open('dead-letters');
  const letter = page.getByRole('listitem').filter({ hasText: 'projector.titles' });
  expect(await letter.locator('pre').innerText()).toContain('not an event');
  await letter.getByRole('button', { name: 'Discard' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Discard' }).click();
  await page.getByRole('status').filter({ hasText: 'discarded' }).waitFor();
  await letter.waitFor({ state: 'detached' });
});

test('a check shows a row that was edited by hand, and a repair mends it', async () => {
  const { streamId } = (await app.send(task.commands.add({ title: 'Edited' }))).receipt;
  await app.caughtUp();
  const rows = await collection(app, `rows.tasks.${await generationOf('tasks')}`);
  await rows.updateOne({ _id: streamId }, { $set: { 'data.title': 'Wrong' } });
  await open('projections');
  const card = page.getByRole('listitem', { name: 'tasks' });
  await card.getByRole('button', { name: 'Check' }).click();
  const finding = card.getByRole('row').filter({ hasText: streamId });
  await finding.waitFor();
  expect(await finding.getByRole('cell').allInnerTexts()).toEqual([streamId, 'changed', 'title']);

  await card.getByRole('button', { name: 'Repair' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Repair' }).click();
  await finding.waitFor({ state: 'detached' });
  expect((await rows.findOne({ _id: streamId })).data.title).toBe('Edited');
});

test('a rebuild asks first, and is cancelled and confirmed by keyboard', async () => {
  await open('projections');
  const before = await generationOf('tasks');
  const card = page.getByRole('listitem', { name: 'tasks' });
  const press = async (...keys: string[]): Promise<void> => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await card.getByRole('button', { name: 'Check' }).focus();
  await press('Tab', 'Enter');
  await page.getByRole('dialog', { name: 'Rebuild tasks?' }).waitFor();
  // The focus starts on Cancel, and returns to the button that asked.
  await press('Enter');
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
  await press('Enter', 'Tab', 'Enter');
  await page.getByText('The rebuild of tasks has begun.').waitFor();
  await eventually(async () => expect(await generationOf('tasks')).toBe(before + 1), PAGE_MS);
  await card.getByText(`Generation${before + 1}`).waitFor();
  expect(await page.evaluate('document.activeElement.textContent')).toBe('Rebuild');
});
