import { randomBytes } from 'node:crypto';
import { removeNamespace } from '../../dist/testing/test-app.js';
import type { Workload } from '../load/workload.js';
import { Contender, type Program } from './contender.js';
import { OTHER, SUBJECT, type Figure, type Job, type Samples } from './job.js';
import { LoadProcess } from './load-process.js';
import { Namespace } from './namespace.js';
import type { Scale } from './scale.js';

type Cleanup = () => Promise<void>;

async function cleanUp(cleanups: Cleanup[]): Promise<void> {
  for (const cleanup of cleanups.splice(0).reverse()) {
    await cleanup().catch((error: unknown) => process.stderr.write(`Could not clean up: ${String(error)}\n`));
  }
}

/** What a job works with. Whatever a job starts through it is stopped and removed when the job ends. */
export class Bench {
  private readonly loadProcess: LoadProcess;
  private readonly made = new Map<string, Promise<unknown>>();
  private readonly cleanups = { job: [] as Cleanup[], run: [] as Cleanup[] };

  constructor(
    readonly scale: Scale,
    readonly env: NodeJS.ProcessEnv,
    /** The folder of another checkout, whose Tidemark is a further contender. */
    readonly against?: string,
    /** Whether the two checkouts take their turns with no other contender between them. */
    private readonly isPair = false,
  ) {
    this.loadProcess = new LoadProcess(env);
  }

  /** Runs a workload in the load process. */
  load<Options, Result>(workload: Workload<Options, Result>, options: Options): Promise<Result> {
    return this.loadProcess.run(workload, options);
  }

  /** Makes something once for all jobs, such as a seeded namespace that lasts for the run. */
  shared<Value>(key: string, make: () => Promise<Value>): Promise<Value> {
    if (!this.made.has(key)) this.made.set(key, make());
    return this.made.get(key) as Promise<Value>;
  }

  defer(cleanup: Cleanup, lasts: 'job' | 'run' = 'job'): void {
    this.cleanups[lasts].push(cleanup);
  }

  namespace(lasts: 'job' | 'run' = 'job'): Namespace {
    const namespace = new Namespace({ ...this.env, TIDEMARK_NAMESPACE: `bench${randomBytes(5).toString('hex')}` });
    this.defer(() => namespace.close().then(() => removeNamespace(namespace.env)), lasts);
    return namespace;
  }

  /** Starts a contender and leaves it frozen until its turn. */
  async start(program: Program, namespace = this.namespace()): Promise<Contender> {
    const contender = await this.launch(program, namespace);
    contender.child.freeze();
    return contender;
  }

  /** Starts each in an empty namespace, one after another. */
  async startAll<Name extends string>(programs: Record<Name, Program>): Promise<Record<Name, Contender>> {
    const contenders: Record<string, Contender> = {};
    for (const [name, program] of Object.entries<Program>(programs)) contenders[name] = await this.start(program);
    return contenders;
  }

  /** Thaws a contender for the length of `work`. */
  async turn<Result>(contender: Contender, work: (contender: Contender) => Promise<Result>): Promise<Result> {
    contender.child.thaw();
    await contender.ready();
    const result = await work(contender);
    contender.child.freeze();
    return result;
  }

  /** Gives `work` a process of its own, and stops it afterwards. */
  async fresh<Result>(
    program: Program,
    namespace: Namespace,
    work: (contender: Contender) => Promise<Result>,
  ): Promise<Result> {
    const contender = await this.launch(program, namespace);
    const result = await work(contender);
    await contender.child.stop();
    return result;
  }

  /** Measures each entrant once a round, and begins each round with another. Returns the samples by measurement. */
  async rounds<Entrant, Key extends string>(
    entrants: Record<string, Entrant>,
    measure: (entrant: Entrant, name: string, seconds: number) => Promise<Record<Key, number>>,
    { warmUp = this.scale.warmUp } = {},
  ): Promise<Record<Key, Samples>> {
    const names = this.isPair && OTHER in entrants ? [SUBJECT, OTHER] : Object.keys(entrants);
    const samples: Record<string, Samples> = {};
    for (let round = warmUp ? 0 : 1; round <= this.scale.rounds; round++) {
      for (const name of names.map((_, index) => names[(index + round) % names.length]!)) {
        const values = await measure(entrants[name]!, name, round === 0 ? warmUp : this.scale.seconds);
        if (round === 0) continue;
        for (const [key, value] of Object.entries<number>(values)) {
          (samples[key] ??= Object.fromEntries(names.map((each) => [each, []])))[name]!.push(value);
        }
      }
    }
    return samples;
  }

  /** Rounds in which frozen contenders take turns. */
  compare<Key extends string>(
    contenders: Record<string, Contender>,
    measure: (contender: Contender, name: string, seconds: number) => Promise<Record<Key, number>>,
  ): Promise<Record<Key, Samples>> {
    return this.rounds(contenders, (contender, ...rest) => this.turn(contender, () => measure(contender, ...rest)));
  }

  run(job: Job): Promise<Figure[]> {
    return job(this).finally(() => cleanUp(this.cleanups.job));
  }

  async close(): Promise<void> {
    this.loadProcess.stop();
    await cleanUp(this.cleanups.job);
    await cleanUp(this.cleanups.run);
  }

  private async launch(program: Program, namespace: Namespace): Promise<Contender> {
    const contender = await Contender.launch(program, namespace);
    this.defer(() => contender.child.stop());
    await contender.ready();
    return contender;
  }
}
