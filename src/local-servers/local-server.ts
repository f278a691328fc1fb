import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { connect } from './connect.js';
import { kafka } from './kafka.js';
import { withLock } from './lock.js';
import { mongodb } from './mongodb.js';
import { choosePorts } from './ports.js';
import { postgres } from './postgres.js';
import { isAlive } from './process-identity.js';
import { readRecord, updateRecord, type Holder } from './record.js';
import { awaitReady, endProcess, launchProcess, logOf } from './server-process.js';
import type { Server, ServerName, Task } from './server.js';

const servers: Record<ServerName, Server> = { mongodb, kafka, postgres, connect };

export interface ServerStatus {
  name: ServerName;
  running: boolean;
  /** The value of the server's setting. Like `pid`, it is there only while the server runs. */
  address?: string;
  pid?: number;
  log?: string;
}

/**
 * One server in one directory. Several processes may use it at once: each is a holder, and the last to leave stops it.
 * Each change is made under that server's own lock, so servers never wait for each other.
 */
export class LocalServer {
  private readonly server: Server;
  private readonly folder: string;

  constructor(
    directory: string,
    private readonly name: ServerName,
  ) {
    this.server = servers[name];
    this.folder = resolve(directory, name);
  }

  /** Starts the server unless it runs, adds the holder, and returns the address. */
  async hold(holder: Holder, upstream: string | undefined, task: Task): Promise<string> {
    const work = async (): Promise<string> => {
      await mkdir(this.folder, { recursive: true });
      // A server with no holder on record was being stopped when its last holder was killed. Finish stopping it.
      if (readRecord(this.folder).holders.length === 0) await this.end();
      // A hold from `servers up` ends with the process that it held, as it does when the machine restarts.
      const running = isAlive(readRecord(this.folder).process);
      const others = this.liveHolders().filter(({ process }) => running || process !== undefined);
      updateRecord(this.folder, { holders: [...others, holder] });
      return this.run(upstream, task);
    };
    return withLock(this.folder, work, task.signal).catch((error: unknown) => this.fail(error));
  }

  /** The last holder to leave stops the server, whoever started it. */
  async release(holder: Holder): Promise<void> {
    const holds = (): boolean => readRecord(this.folder).holders.some(({ id }) => id === holder.id);
    if (!holds()) return;
    await withLock(this.folder, async () => {
      if (!holds()) return;
      const holders = this.liveHolders().filter(({ id }) => id !== holder.id);
      updateRecord(this.folder, { holders });
      if (holders.length === 0) await this.end();
    });
  }

  /** Stops the server, whoever holds it, and ends every hold. */
  async stop(): Promise<void> {
    if (!existsSync(this.folder)) return;
    await withLock(this.folder, async () => {
      updateRecord(this.folder, { holders: [] });
      await this.end();
    });
  }

  /** Stops the server and keeps its holders, for `resume`. */
  async interrupt(signal?: NodeJS.Signals): Promise<void> {
    this.requireHolder();
    await withLock(this.folder, () => this.end(signal));
  }

  async resume(task: Task): Promise<string> {
    this.requireHolder();
    const work = (): Promise<string> => this.run(readRecord(this.folder).upstream, task);
    return withLock(this.folder, work).catch((error: unknown) => this.fail(error));
  }

  status(): ServerStatus {
    const { process, ports } = readRecord(this.folder);
    const known = { name: this.name, ...(existsSync(logOf(this.folder)) && { log: logOf(this.folder) }) };
    if (!isAlive(process) || !ports) return { ...known, running: false };
    return { ...known, running: true, address: this.server.address({ folder: this.folder, ports }), pid: process.pid };
  }

  private async run(upstream: string | undefined, task: Task): Promise<string> {
    const { folder, server } = this;
    const record = readRecord(folder);
    if (record.upstream !== upstream) await this.end();
    const portsInUse = isAlive(record.process) ? record.ports : undefined;
    const place = { folder, upstream, ports: portsInUse ?? (await choosePorts(record.ports)) };
    if (!portsInUse) {
      updateRecord(folder, { ports: place.ports, upstream });
      const launch = await server.prepare(place, task);
      task.signal.throwIfAborted();
      task.progress(`Starting ${server.title}`);
      await launchProcess(folder, launch);
    }
    await awaitReady(server, place, task.signal);
    task.progress(`${server.title} is ready on port ${place.ports.client}`);
    return server.address(place);
  }

  private end(signal = this.server.stopSignal): Promise<void> {
    return endProcess(readRecord(this.folder).process, signal);
  }

  private liveHolders(): Holder[] {
    return readRecord(this.folder).holders.filter(({ process }) => process === undefined || isAlive(process));
  }

  private requireHolder(): void {
    if (this.liveHolders().length === 0) throw new Error(`${this.server.title} was not started in ${this.folder}.`);
  }

  private fail(cause: unknown): never {
    const reason = (cause as Partial<Error> | undefined)?.message ?? String(cause);
    const log = existsSync(logOf(this.folder)) ? `\nIts log is ${logOf(this.folder)}` : '';
    throw new Error(`${this.server.title} did not start: ${reason}${log}`, { cause });
  }
}
