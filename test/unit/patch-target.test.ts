import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from '@jest/globals';
import { prototypeToPatch } from '../../src/patch-target.js';

class Pump {
  declare pressure: number;
  constructor() {
    this.pressure = 0;
  }
  prime(litres: number): void {
    this.pressure += litres;
  }
}

const target = { path: 'pumps/lib/pump.js', exported: 'Pump', methods: { prime: 1 }, fields: ['pressure'] };

test('a class of the expected shape gives its prototype', () => {
  expect(prototypeToPatch<any>(() => ({ Pump }), target)).toBe(Pump.prototype);
});

test.each<[string, object]>([
  ['does not export the class', { exported: 'Valve' }],
  ['has no method drain', { methods: { drain: 0 } }],
  ['takes other parameters in prime', { methods: { prime: 2 } }],
  ['has no field press', { fields: ['press'] }],
])('a library that %s is refused, with the remedy', (problem, change) => {
  expect(() => prototypeToPatch<any>(() => ({ Pump }), { ...target, ...change })).toThrow(
    `Tidemark patches pumps/lib/pump.js, but the installed one ${problem}. Install the version of pumps that Tidemark's package.json names, and remove any override of it.`,
  );
});

const require = createRequire(import.meta.url);

test('a library that has moved the module is refused', () => {
  expect(() => prototypeToPatch<any>(require, target)).toThrow('the installed one cannot be loaded');
});

test.each([
  ['mongo', 'cleanup', () => require('mongodb/lib/cmap/connection.js').Connection],
  ['kafka', 'setDefaultOffset', () => require('kafkajs/src/consumer/offsetManager')],
])('the repairs of %s do not load on a library that lacks %s', async (folder, method, patched) => {
  delete patched().prototype[method];
  await expect(import(`../../src/${folder}/repairs.js`)).rejects.toThrow(`has no method ${method}`);
});

test.each(['kafkajs', 'mongodb', 'mongoose'])('%s is pinned to the version that is tested', (name) => {
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const fromMongoose = createRequire(require.resolve('mongoose'));
  expect(dependencies[name]).toBe(fromMongoose(`${name}/package.json`).version);
});
