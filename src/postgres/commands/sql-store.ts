import type { Clock } from '../../consistency/clock.js';
import { argumentsFor } from '../../domain/decide.js';
import { badInput, rejected, TidemarkError } from '../../errors.js';
import { backoff, once, pause } from '../../concurrency/retry.js';
import { receiptFor, type Sent } from '../../mutations/receipt.js';
import type { CommandRequest } from '../../mutations/request.js';
import { checkRepeat, versionConflict, type CommandStore, type Earlier } from '../../mutations/store.js';
import type { Capture } from '../capture/capture.js';
import { sqlStateOf, type Query } from '../database.js';
import { migrate } from '../migrate.js';
import { aggregateOf, EPOCH } from '../tables/source.js';
import {
  COMMAND_TABLES,
  extendStream,
  findCommand,
  findParts,
  storeCommand,
  type StoredCommand,
} from './command-tables.js';
import type { Sql, SqlCommand, SqlSent } from './sql-command.js';

type SqlRequest = CommandRequest<SqlCommand>;

const ATTEMPTS = 5;
const LOST_A_RACE = ['40001', '40P01'];

/** Thrown to roll back the transaction, and with it the version that a repeated command has taken. */
class Repeat extends Error {
  constructor(readonly stored: StoredCommand) {
    super();
  }
}

/** PostgreSQL's own messages quote rows and name tables, so a caller gets none of them. */
function explain(error: unknown): unknown {
  const state = sqlStateOf(error) ?? '';
  if (state.startsWith('22')) return badInput('', 'A value cannot be stored as it is.');
  if (state.startsWith('23')) return rejected('CONSTRAINT_VIOLATED', 'The change conflicts with other data.');
  if (!LOST_A_RACE.includes(state)) return error;
  return new TidemarkError('UNAVAILABLE', 'Too many others are changing this. Try again.', {}, { cause: error });
}

function resultOf(request: CommandRequest, stored: StoredCommand, replayed: boolean): Sent & SqlSent {
  const { streamId, version, result } = stored;
  const receipt = receiptFor(request, { epoch: EPOCH, streamId, version }, replayed);
  return { receipt, events: [], result: result === null ? undefined : JSON.parse(result) };
}

/** The store of one source's commands. Each is one transaction, which also stores its id and its answer. */
export class SqlStore implements CommandStore<SqlCommand> {
  private readonly ready = once(async () => {
    await this.capture.migrated();
    await migrate(this.capture.database, 'tidemark.commands', COMMAND_TABLES);
  });

  constructor(
    private readonly capture: Capture,
    private readonly clock: Clock,
  ) {}

  async carryOut(request: SqlRequest): Promise<Sent> {
    await this.ready();
    const { stored, replayed } = await this.commit(request);
    if (replayed) checkRepeat(request, this.asEarlier(stored));
    return resultOf(request, stored, replayed);
  }

  async find({ streamId, key }: CommandRequest): Promise<Earlier | undefined> {
    await this.ready();
    const { database, source } = this.capture;
    const stored = await findCommand(database.query, { source: source.name, streamId, key });
    return stored && this.asEarlier(stored);
  }

  async findParts(_: CommandRequest, partOf: string): Promise<Earlier[]> {
    await this.ready();
    const { database, source } = this.capture;
    return (await findParts(database.query, source.name, partOf)).map((stored) => this.asEarlier(stored));
  }

  private asEarlier(stored: StoredCommand): Earlier {
    const replay = (request: CommandRequest): Sent => resultOf(request, stored, true);
    return { ...stored, aggregate: aggregateOf(this.capture.source), part: stored.part ?? undefined, replay };
  }

  private async commit(request: SqlRequest): Promise<{ stored: StoredCommand; replayed: boolean }> {
    for (let attempt = 1; ; attempt++) {
      try {
        const stored = await this.capture.database.transaction((query) => this.run(query, request));
        return { stored, replayed: false };
      } catch (error) {
        if (error instanceof Repeat) return { stored: error.stored, replayed: true };
        if (attempt === ATTEMPTS || !LOST_A_RACE.includes(sqlStateOf(error) ?? '')) throw explain(error);
        await pause(backoff(attempt, 5));
      }
    }
  }

  private async run(query: Query, request: SqlRequest): Promise<StoredCommand> {
    const { command, streamId, key, fingerprint, part = null, options } = request;
    const id = { source: command.source.name, streamId, key };
    const version = await extendStream(query, id);
    const earlier = await findCommand(query, id);
    if (earlier) throw new Repeat(earlier);

    const sql: Sql = (text, ...values) =>
      query(
        text.reduce((statement, piece, index) => `${statement}$${index}${piece}`),
        values,
      );
    const context = { id: streamId, now: this.clock.now(), actor: options.actor };
    const result = await command.run(sql, ...argumentsFor(request.input, context));
    // Checked last: a conflict reveals the version, so a caller whom the command refuses must get that refusal instead.
    const { expectedVersion = version - 1 } = options;
    if (expectedVersion !== version - 1) throw versionConflict(expectedVersion, version - 1);
    const stored = { streamId, key, fingerprint, part, version, result: JSON.stringify(result) ?? null };
    await storeCommand(query, id.source, stored, this.capture.name);
    return stored;
  }
}
