import { messageOf } from '../../dist/errors.js';
import type { Workload } from './workload.js';

export interface Call {
  readonly file: string;
  readonly options: unknown;
}

export type Reply = { readonly result: unknown } | { readonly error: string };

async function answer({ file, options }: Call): Promise<Reply> {
  try {
    const { default: workload } = (await import(file)) as { default: Workload<unknown, unknown> };
    return { result: await workload.run(options) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

process.on('message', (call: Call) => void answer(call).then((reply) => process.send!(reply)));
process.on('disconnect', () => process.exit());
