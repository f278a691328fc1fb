import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { eventually, startTestApp, type TestApp } from 'tidemark/testing';
import { tasksModule } from '../fixtures/first-release/tasks/index.js';
import { workshopsModule } from '../fixtures/first-release/tutorial/index.js';

// The template and the tutorial just as the first release shipped them. types.test.ts compiles them.

let app: TestApp;
beforeAll(async () => void (app = await startTestApp({ modules: [tasksModule, workshopsModule] })));
afterAll(() => app.dispose());

test('the template adds, lists, finishes and subscribes', async () => {
  const as = { sub: 'user-1' };
  const { messages } = app.subscribe('subscription { taskUpdated { done } }', {}, { as });
  const { task } = (await app.data('mutation { addTask(title: "Upgrade") { task { id } } }', {}, { as })).addTask;
  const { finishTask } = await app.data(`mutation { finishTask(id: "${task.id}") { receipt { token } } }`, {}, { as });
  const { tasks } = await app.data(
    '{ tasks(done: true) { nodes { title } } }',
    {},
    { as, after: finishTask.receipt.token },
  );
  expect(tasks.nodes).toEqual([{ title: 'Upgrade' }]);
  await eventually(() => expect(messages.at(-1)?.data).toEqual({ taskUpdated: { done: true } }));
});

test("the tutorial's operations give what it says", async () => {
  const text = readFileSync(new URL('../fixtures/first-release/tutorial/try-it.graphql', import.meta.url), 'utf8');
  const [schedule, list] = text.split(/\n(?=query)/);
  const { token: after } = (await app.data(schedule)).scheduleWorkshop.receipt;
  expect((await app.data(list, {}, { after })).workshops.nodes).toEqual([{ title: 'Bookbinding', free: 2 }]);
});
