import { SetupError } from '../errors.js';
import type { Events } from './events.js';
import type { Module } from './module.js';
import { isTopic, type Topic } from './topic.js';

/** A reaction or processor of the app that writes to a topic. */
export interface Writer {
  readonly kind: 'reactor' | 'processor';
  readonly name: string;
  readonly module: Module;
  readonly sources: readonly Events[];
}

export function consumerName({ kind, name }: Pick<Writer, 'kind' | 'name'>): string {
  return `${kind}.${name}`;
}

export function writersOf(modules: readonly Module[], topic: string): Writer[] {
  return modules.flatMap((module) => [
    ...module.reactions
      .filter(({ publishes }) => publishes.some(({ name }) => name === topic))
      .map(({ name, sources }): Writer => ({ kind: 'reactor', name, module, sources })),
    ...module.processors
      .filter(({ to }) => to.name === topic)
      .map(({ name, from }): Writer => ({ kind: 'processor', name, module, sources: [from] })),
  ]);
}

/** These sources and everything that feeds them. A source appears once for each route from it. */
export function upstreamOf(
  modules: readonly Module[],
  sources: readonly Events[],
  below: readonly string[] = [],
): Events[] {
  return sources.flatMap((source) => {
    if (!isTopic(source)) return source;
    if (below.includes(source.name))
      throw new SetupError(`The topic ${source.name} feeds itself, so a record would go round for ever.`);
    const feeding = writersOf(modules, source.name).flatMap((writer) => writer.sources);
    return [source, ...upstreamOf(modules, feeding, [...below, source.name])];
  });
}

export function distinctTopics(sources: readonly Events[]): Topic[] {
  return [...new Map(sources.filter(isTopic).map((topic) => [topic.name, topic])).values()];
}
