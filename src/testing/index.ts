import 'reflect-metadata';

// With no servers
export { given } from './given-aggregate.js';
export type { Decision, GivenAggregate } from './given-aggregate.js';
export { givenStreams } from './given-projection.js';
export type { GivenRows } from './given-projection.js';
export { checkProjection } from './check-projection.js';
export { stream } from './history.js';
export type { GivenEvent } from './history.js';
export { simulate } from './simulation.js';
export type { Simulation } from './simulation.js';
export type { LedgerEntry, StandIn, StandInMode } from '../local-servers/stand-in.js';

// Against real servers
export { startTestApp } from './test-app.js';
export type { TestApp, TestAppOptions } from './test-app.js';
export type { RequestOptions, Response, Subscription } from './test-client.js';
export { eventually } from './eventually.js';
