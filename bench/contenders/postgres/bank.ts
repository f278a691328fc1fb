import pg from 'pg';
import type { Bench } from '../../harness/bench.js';
import type { Contender, Program } from '../../harness/contender.js';
import type { Namespace } from '../../harness/namespace.js';
import { until } from '../../harness/until.js';
import { startBankServers } from './servers.js';
import { CHANGES, MARKED_USER } from './topic.js';

export const PER_MESSAGE = 'one update a message';
export const BARE = 'bare consumer';

/** One database and one connector, whose topic all contenders read. */
export class Bank {
  private users = 0;
  private marks = 0;

  private constructor(
    private readonly sql: pg.Client,
    private readonly namespace: Namespace,
    readonly contenders: Record<string, Contender>,
  ) {}

  static async open(bench: Bench): Promise<Bank> {
    const { namespace, env } = await startBankServers(bench);
    const start = (...args: string[]): Promise<Contender> => {
      const program: Program = {
        args: ['--import', 'tsx', `bench/contenders/postgres/${args[0]}`, ...args.slice(1)],
        env,
        isReady: async (url) => (await fetch(`${url}/ready`)).ok,
        readModels: () => Promise.reject(new Error('This contender has no orders.')),
      };
      return bench.start(program, namespace);
    };
    // Tidemark comes first, since it makes the tables and the connector.
    const contenders = {
      tidemark: await start('tidemark.ts'),
      [PER_MESSAGE]: await start('baseline.ts', 'write'),
      [BARE]: await start('baseline.ts'),
    };
    const sql = new pg.Client(env.POSTGRES_URL);
    await sql.connect();
    bench.defer(() => sql.end());
    await sql.query(`INSERT INTO "user" VALUES ($1, '0')`, [MARKED_USER]);
    return new Bank(sql, namespace, contenders);
  }

  /** Adds users with an account each, up to this many rows in all. */
  async growTo(rows: number): Promise<void> {
    const range = [this.users + 1, (this.users = Math.ceil(rows / 2))];
    await this.sql.query(
      `INSERT INTO "user" SELECT 'u' || n, 'User ' || n FROM generate_series($1::int, $2::int) n`,
      range,
    );
    await this.sql.query(
      `INSERT INTO account (id, user_id, type) SELECT 'a' || n, 'u' || n, 'savings' FROM generate_series($1::int, $2::int) n`,
      range,
    );
  }

  /** Changes every account, and returns how many, with the mark that follows, once Kafka has them all. */
  async changeAll(): Promise<{ changes: number; mark: number }> {
    const end = async (): Promise<number> => (await this.namespace.brokers.offsetRanges(CHANGES))[0]!.high;
    const before = await end();
    await this.sql.query('UPDATE account SET balance = balance + 1');
    const mark = await this.mark();
    await until('the changes to reach Kafka', async () => (await end()) > before + this.users);
    return { changes: this.users, mark };
  }

  async mark(): Promise<number> {
    await this.sql.query('UPDATE "user" SET name = $1 WHERE id = $2', [String(++this.marks), MARKED_USER]);
    return this.marks;
  }
}

export async function untilVisible({ url }: Contender, mark: number): Promise<void> {
  await (await fetch(`${url}/${mark}`, { signal: AbortSignal.timeout(240_000) })).arrayBuffer();
}
