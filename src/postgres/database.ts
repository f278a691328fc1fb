import pg from 'pg';
import { TidemarkError } from '../errors.js';

const CONNECT_TIMEOUT_MS = 5000;
const QUERY_TIMEOUT_MS = 60_000;
/** SQLSTATE classes that mean a problem with the server, and not with the statement. */
const OUTAGE = /^(08|53|57|58)/;

export type Query = <Row = Record<string, unknown>>(text: string, values?: readonly unknown[]) => Promise<Row[]>;

export function sqlStateOf(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined;
}

function unavailable(cause: unknown): TidemarkError {
  return new TidemarkError('UNAVAILABLE', 'PostgreSQL is out of reach. Try again.', {}, { cause });
}

function isOutage(error: unknown): boolean {
  return OUTAGE.test(sqlStateOf(error) ?? '08');
}

/** One PostgreSQL database. It connects on first use, and an outage is thrown as `UNAVAILABLE`. */
export class Database {
  private pool: pg.Pool | undefined;
  private closed = false;

  /** `address` throws while the database has none. */
  constructor(readonly address: () => string) {}

  readonly query: Query = (text, values) => this.session((query) => query(text, values));

  /** Runs the work on one connection. */
  async session<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    const client = await this.open()
      .connect()
      .catch((error: unknown) => Promise.reject(unavailable(error)));
    let [broken, released] = [false, false];
    // With no listener, a connection that fails between two queries would crash the process.
    const onError = (): void => void (broken = true);
    client.on('error', onError);
    try {
      return await work(async <Row>(text: string, values?: readonly unknown[]) => {
        if (released) throw new Error('This transaction is over. Await every statement within it.');
        try {
          return (await client.query(text, values as unknown[])).rows as Row[];
        } catch (error) {
          broken ||= isOutage(error);
          throw isOutage(error) ? unavailable(error) : error;
        }
      });
    } finally {
      released = true;
      if (!broken) client.off('error', onError);
      client.release(broken);
    }
  }

  /** A commit whose answer is lost is thrown as `OUTCOME_UNKNOWN`. */
  transaction<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    return this.session(async (query) => {
      let result: Result;
      try {
        await query('BEGIN ISOLATION LEVEL READ COMMITTED');
        result = await work(query);
      } catch (error) {
        // If this fails the connection is closed, which rolls back too.
        await query('ROLLBACK').catch(() => undefined);
        throw error;
      }
      await query('COMMIT').catch((cause: unknown) => {
        if (!(cause instanceof TidemarkError)) throw cause;
        const message = 'The write may have landed. Repeat it with the same command id.';
        throw new TidemarkError('OUTCOME_UNKNOWN', message, {}, { cause });
      });
      return result;
    });
  }

  /** A transaction that one process at a time runs under this name. */
  exclusively<Result>(name: string, work: (query: Query) => Promise<Result>): Promise<Result> {
    return this.transaction(async (query) => {
      await query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [name]);
      return work(query);
    });
  }

  async close(): Promise<void> {
    const { pool } = this;
    [this.pool, this.closed] = [undefined, true];
    await pool?.end();
  }

  private open(): pg.Pool {
    if (this.closed) throw unavailable(new Error('The connection is closed.'));
    return (this.pool ??= new pg.Pool({
      connectionString: this.address(),
      application_name: 'tidemark',
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      query_timeout: QUERY_TIMEOUT_MS,
      keepAlive: true,
      // The pool drops an idle connection that fails, and the next query reports an outage.
    }).on('error', () => undefined));
  }
}
