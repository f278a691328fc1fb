import { dateTime, defineModule, defineProjection, list, objectType, resolversFor, row } from 'tidemark';
import { z } from 'zod';
import { task } from './task.js';

/** The read side: one row for each task. Raise `version` when you change a row or a list, and it is built again. */
export const tasks = defineProjection({
  name: 'tasks',
  version: 1,
  from: task,
  row: task.events.TaskAdded.extend({ done: z.boolean(), addedAt: dateTime() }),
  evolve: {
    TaskAdded: (_, data, { time }) => ({ ...data, done: false, addedAt: time }),
    TaskFinished: (row) => ({ ...row, done: true }),
  },
  lists: { newest: { filters: ['owner', 'done'], sort: { addedAt: 'desc' } } },
  access: { owner: 'owner' },
});

/** The GraphQL API. Callers get only the fields and commands that are named here. */
const Task = objectType('Task', tasks, { expose: ['title', 'done', 'addedAt'] });
const taskResolvers = resolversFor(Task, {
  access: 'signed-in',
  query: { task: row(), tasks: list('newest') },
  mutation: { addTask: task.commands.add, finishTask: task.commands.finish },
  subscription: { taskUpdated: list('newest') },
});

export const tasksModule = defineModule({
  name: 'tasks',
  aggregates: [task],
  projections: [tasks],
  resolvers: [taskResolvers],
  examples: [
    { name: 'Add', query: 'mutation {\n  addTask(input: { title: "Try it" }) {\n    task { id title done }\n  }\n}' },
    { name: 'List', query: '{\n  tasks {\n    nodes { id title done lastAppliedVersion }\n  }\n}' },
    { name: 'Subscribe', query: 'subscription {\n  taskUpdated { id title done }\n}' },
  ],
});
