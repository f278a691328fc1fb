import type { z } from 'zod';
import { SetupError } from '../errors.js';
import { checkName } from './names.js';
import type { Topic } from './topic.js';

/** Makes records of one topic from those of another. It keeps no state; for that there are projections. */
export interface Processor {
  readonly name: string;
  readonly from: Topic;
  readonly to: Topic;
  readonly transform: (value: unknown) => readonly unknown[];
  readonly key: ((value: unknown) => string) | undefined;
}

export function defineProcessor<From extends z.ZodType, To extends z.ZodType>(options: {
  readonly name: string;
  readonly from: Topic<string, From>;
  readonly to: Topic<string, To>;
  /** Runs first. */
  readonly filter?: (value: z.output<From>) => boolean;
  /** With neither `map` nor `flatMap`, values are copied. */
  readonly map?: (value: z.output<From>) => z.input<To>;
  readonly flatMap?: (value: z.output<From>) => readonly z.input<To>[];
  /** The key of each new record. If omitted, it is that of the record that it came from. */
  readonly key?: (value: z.input<To>) => string;
}): Processor {
  const { name, from, to, filter, map, flatMap, key } = options;
  checkName('processor', name);
  if (map && flatMap) throw new SetupError(`The processor ${name} has both map and flatMap. Keep one.`);
  const transform = (value: z.output<From>): readonly unknown[] => {
    if (filter && !filter(value)) return [];
    return flatMap ? flatMap(value) : [map ? map(value) : value];
  };
  return { name, from, to, transform: transform as Processor['transform'], key: key as Processor['key'] };
}
