import mongoose, { type Connection, type mongo, type Schema } from 'mongoose';
import { messageOf } from '../errors.js';
import { once } from '../concurrency/retry.js';
import { ClusterClock } from './cluster-clock.js';
import { existsAlready, NoPrimaryError } from './failures.js';
import './repairs.js';

/** With no reachable primary, an operation fails after this long. */
const SELECTION_TIMEOUT_MS = 5000;
const WRITE_TIMEOUT_MS = 10_000;
const SOCKET_TIMEOUT_MS = 20_000;

/** A MongoDB deployment. It connects on first use, so a gateway can serve queries while its write side is away. */
export class Cluster {
  /** The driver's connections, over all servers. */
  readonly pool = { open: 0, inUse: 0 };
  readonly clock = new ClusterClock(async () => {
    const { localTime } = await (await this.connect()).getClient().db('admin').command({ hello: 1 });
    return localTime as Date;
  });
  private readonly connections: Connection[] = [];
  private closed = false;
  private hasPrimary = true;

  readonly connect = once(async (): Promise<Connection> => {
    if (this.closed) throw new mongoose.mongo.MongoNotConnectedError('The connection is closed.');
    const connection = mongoose.createConnection(this.uri, {
      // A read at any lower level shows writes that a failover can undo.
      readConcern: { level: 'majority' },
      readPreference: 'primary',
      writeConcern: { w: 'majority', journal: true, wtimeoutMS: WRITE_TIMEOUT_MS },
      serverSelectionTimeoutMS: SELECTION_TIMEOUT_MS,
      socketTimeoutMS: SOCKET_TIMEOUT_MS,
      ignoreUndefined: true,
      autoIndex: false,
      autoCreate: false,
      bufferCommands: false,
      monitorCommands: this.onCommand !== undefined,
    });
    await connection.asPromise();
    this.connections.push(connection);
    this.countConnections(connection.getClient());
    connection.getClient().on('topologyDescriptionChanged', ({ newDescription }) => {
      this.hasPrimary = [...newDescription.servers.values()].some(({ isWritable }) => isWritable);
    });
    if (this.onCommand) connection.getClient().on('commandStarted', this.onCommand);
    if (this.closed) await this.close();
    return connection;
  });

  constructor(
    private readonly uri: string,
    private readonly prefix: string,
    private readonly onCommand?: (command: mongo.CommandStartedEvent) => void,
  ) {}

  database(name: string): Database {
    return new Database(this, this.prefix + name);
  }

  /**
   * Call this before a write. If it throws, nothing was sent, so the caller can report an outage and not an unknown
   * outcome. It costs nothing while a primary is known.
   */
  async awaitPrimary(): Promise<void> {
    if (this.hasPrimary) return;
    try {
      await (await this.connect()).getClient().db().command({ ping: 1 });
    } catch (error) {
      throw Object.assign(new NoPrimaryError(messageOf(error)), { cause: error });
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.connections.splice(0).map((connection) => connection.destroy()));
  }

  private countConnections(client: mongo.MongoClient): void {
    const [open, inUse] = [new Set<string>(), new Set<string>()];
    const count =
      (set: Set<string>, how: 'add' | 'delete') =>
      ({ address, connectionId }: { address: string; connectionId: number | '<monitor>' }): void => {
        set[how](`${address}/${connectionId}`);
        Object.assign(this.pool, { open: open.size, inUse: inUse.size });
      };
    // A connection opened before these listeners were added is first seen when it is checked out.
    client
      .on('connectionReady', count(open, 'add'))
      .on('connectionCheckedOut', count(open, 'add'))
      .on('connectionClosed', count(open, 'delete'));
    client.on('connectionCheckedOut', count(inUse, 'add')).on('connectionCheckedIn', count(inUse, 'delete'));
  }
}

/** `work` may be retried, so it must do its reads inside the transaction and must not swallow errors. */
export function transactionOn<Result>(
  { client }: mongo.Db,
  work: (session: mongo.ClientSession) => Promise<Result>,
): Promise<Result> {
  return client.withSession((session) => session.withTransaction(work));
}

export class Database {
  readonly native = once(async (): Promise<mongo.Db> =>
    (await this.cluster.connect()).getClient().db(this.name, this.options),
  );

  constructor(
    readonly cluster: Cluster,
    readonly name: string,
    private readonly options?: mongo.DbOptions,
  ) {}

  /**
   * Gives the driver's collection, which spares hot paths mongoose's casting and hydration. With a schema, the
   * collection and its indexes exist before the first use.
   */
  collection<Stored extends mongo.Document>(name: string, schema?: Schema): () => Promise<mongo.Collection<Stored>> {
    return once(async () => {
      if (schema) {
        await this.createCollection(name);
        await this.buildIndexes(name, schema);
      }
      return (await this.native()).collection<Stored>(name);
    });
  }

  /** A collection that exists already keeps whatever options an operator has given it. */
  async createCollection(name: string): Promise<void> {
    try {
      await (await this.native()).createCollection(name);
    } catch (error) {
      if (!existsAlready(error)) throw error;
    }
  }

  /**
   * Builds a schema's indexes in one pass over a collection, with no timeout. It needs only a majority of the members.
   */
  async buildIndexes(name: string, schema: Schema): Promise<void> {
    const indexes = schema.indexes().map(([key, options]) => ({ ...options, key }) as mongo.IndexDescription);
    const options = { commitQuorum: 'majority', socketTimeoutMS: 0 };
    if (indexes.length > 0) await (await this.native()).collection(name).createIndexes(indexes, options);
  }

  async transaction<Result>(work: (session: mongo.ClientSession) => Promise<Result>): Promise<Result> {
    return transactionOn(await this.native(), work);
  }

  /**
   * Reads that are given the session and `readConcern: 'snapshot'` see the database at one instant. A read with no
   * level of its own takes the client's, which is no snapshot.
   */
  async snapshot<Result>(work: (session: mongo.ClientSession) => Promise<Result>): Promise<Result> {
    return (await this.native()).client.withSession({ snapshot: true }, work);
  }
}
