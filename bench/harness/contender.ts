import getPort from 'get-port';
import { Child } from './child.js';
import type { Namespace } from './namespace.js';
import { until } from './until.js';

/** Where a contender keeps its order and customer rows. */
export interface ReadModels {
  /** Without the namespace. */
  readonly database: string;
  readonly orders: string;
  /** Omitted by a contender that has no customer rows. */
  readonly customers?: { readonly collection: string; readonly orderCount: string };
}

export interface Program {
  /** Node's arguments. The process listens on `HOST` and `PORT`. */
  readonly args: readonly string[];
  /** This checkout's root if omitted. */
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  /** Whether it serves and has nothing left to do from before the instant `since`. A rejection counts as false. */
  isReady(url: string, since: number, namespace: Namespace): Promise<boolean>;
  readModels(namespace: Namespace): Promise<ReadModels>;
  /** Where it keeps a timer for each order that is placed. Omitted by a contender that sets none. */
  readonly timers?: { readonly database: string; readonly collection: string };
}

/** A running program. */
export class Contender {
  readonly url: string;
  readonly child: Child;

  private constructor(
    readonly program: Program,
    readonly namespace: Namespace,
    port: number,
  ) {
    this.url = `http://127.0.0.1:${port}`;
    const env = { ...namespace.env, ...program.env, HOST: '127.0.0.1', PORT: String(port) };
    this.child = new Child(program.args, env, program.cwd);
  }

  static async launch(program: Program, namespace: Namespace): Promise<Contender> {
    return new Contender(program, namespace, await getPort({ host: '127.0.0.1' }));
  }

  async ready(): Promise<void> {
    const since = Date.now();
    const isReady = (): Promise<boolean> => {
      this.child.checkRunning();
      return this.program.isReady(this.url, since, this.namespace).catch(() => false);
    };
    await until(`${this.program.args.join(' ')} to be ready`, isReady, { everyMs: 50 });
  }
}
