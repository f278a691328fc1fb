import 'reflect-metadata';
import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { Engine, type EngineOptions } from '../app/engine.js';
import { sourcesOf } from '../app/postgres.js';
import { parseRoles, type Role } from '../app/role-names.js';
import { readJwtSettings, type Environment } from '../app/settings.js';
import { caughtUp, startApp, type App } from '../app/start-app.js';
import { signJwt } from '../gateway/authenticate.js';
import type { AnyCommand, Command } from '../model/aggregate.js';
import { defineConfig, selectModules, type Config } from '../model/config.js';
import type { EventOf, Events, EventSchemas } from '../model/events.js';
import type { Provider } from '../model/provider.js';
import type { Sent } from '../mutations/receipt.js';
import { startStandIns, type StandIn, type StandIns } from '../local-servers/stand-in.js';
import { startServers } from '../local-servers/index.js';
import { TestClient } from './test-client.js';
import { createTestDatabases, type TestDatabases } from './test-databases.js';

const CATCH_UP_MS = 60_000;

export interface TestAppOptions extends Pick<EngineOptions, 'codeHash' | 'logger' | 'onMongoCommand'>, Config {
  /** Runs only these of the modules, as `--modules` does. */
  readonly only?: readonly string[];
  /** All of them if omitted. */
  readonly roles?: readonly Role[];
  /** Settings that win over the environment's. */
  readonly env?: Environment;
}

/** An app that runs in the test's own process. */
export class TestApp extends TestClient {
  private readonly others: TestApp[] = [];

  private constructor(
    readonly app: App,
    private readonly options: TestAppOptions,
    /** The settings with which another process joins this app. */
    readonly env: Environment,
    private readonly standIns: StandIns,
    private readonly release?: () => Promise<void>,
  ) {
    const jwt = { ...readJwtSettings(env), secret: env.JWT_SECRET! };
    super(app.url, (sub, roles = [], expiresIn = '1h') => signJwt(jwt, sub, roles, expiresIn));
  }

  static async start(
    options: TestAppOptions,
    env: Environment,
    standIns: StandIns,
    release?: () => Promise<void>,
  ): Promise<TestApp> {
    const app = await startApp({ ...options, config: defineConfig(options), modules: options.only, env });
    return new TestApp(app, options, env, standIns, release);
  }

  /** Starts another instance in the same namespace, such as a second gateway or a newer version of the modules. */
  async another(changes: Partial<TestAppOptions> = {}): Promise<TestApp> {
    const other = await TestApp.start({ ...this.options, ...changes }, { ...this.env, ...changes.env }, this.standIns);
    this.others.push(other);
    return other;
  }

  /** The provider's stand-in, which all instances share. */
  standIn(provider: Provider): StandIn {
    return this.standIns.of(provider);
  }

  /** Sends a command straight to its store, as an admin. */
  send<Schemas extends EventSchemas>(command: Command<Schemas>): Promise<Sent<EventOf<Events<Schemas>>>>;
  send(command: AnyCommand): Promise<Sent>;
  send(command: AnyCommand): Promise<Sent> {
    return this.app.engine.commands.send(command, { actor: { sub: 'tester', roles: ['admin'] } });
  }

  /** Waits until every projection has all that was acknowledged before the call. */
  async caughtUp(): Promise<void> {
    if (!(await caughtUp(this.app, CATCH_UP_MS))) throw new Error('The projections did not catch up.');
  }

  /** Stops this instance and leaves its data. */
  async stop(): Promise<void> {
    await this.closeSockets();
    await this.app.stop();
  }

  /** Stops this instance and those started from it. For the first instance, it also removes the namespace. */
  async dispose(): Promise<void> {
    await Promise.all([this.stop(), ...this.others.map((other) => other.dispose())]);
    await this.release?.();
  }
}

/** Removes every database, topic and group of the namespace that these settings name. */
export async function removeNamespace(env: Environment): Promise<void> {
  const engine = new Engine({ config: { modules: [] }, env });
  const { brokers, settings } = engine;
  try {
    if (!settings.prefix) throw new Error('With no TIDEMARK_NAMESPACE, this would remove everything on the servers.');
    for (const cluster of new Set([engine.writeCluster, engine.readCluster])) {
      const client = (await cluster.connect()).getClient();
      const { databases } = await client.db().admin().listDatabases({ nameOnly: true });
      const ours = databases.filter(({ name }) => name.startsWith(`${settings.prefix}tidemark_`));
      await Promise.all(ours.map(({ name }) => client.db(name).dropDatabase()));
    }
    await brokers.deleteTopics(await brokers.topics());
    // The group of a process that was killed cannot be deleted yet. Kafka drops it by itself, now that its topics are
    // gone.
    await brokers.deleteGroups(await brokers.groups()).catch(() => undefined);
  } finally {
    await engine.close();
  }
}

/**
 * Runs modules against real servers, in a namespace of their own. It uses the servers that the settings name, and
 * starts local ones for the rest. Modules with tables get new databases on the server at `POSTGRES_URL`. With a relay
 * and a projector, it returns once they are under way.
 */
export async function startTestApp(options: TestAppOptions): Promise<TestApp> {
  const given = { ...process.env, ...options.env };
  const chosen = selectModules(options, options.only);
  const servers = await startServers({
    needed: ['mongodb', 'kafka', ...(sourcesOf(chosen).length > 0 ? (['postgres', 'connect'] as const) : [])],
    directory: resolve('.tidemark/test-servers'),
    env: given,
  });
  const standIns = await startStandIns(options.modules, given);
  const own = {
    TIDEMARK_NAMESPACE: `t${randomBytes(6).toString('hex')}`,
    JWT_SECRET: randomBytes(32).toString('hex'),
    JWKS_URL: '',
  };
  const env = {
    LOG_LEVEL: 'error',
    RATE_LIMIT_PER_SECOND: '0',
    ...given,
    ...servers.settings,
    ...standIns.settings,
    ...own,
    HOST: '127.0.0.1',
    PORT: '0',
    ...options.env,
  };
  const stopServers = async (): Promise<void> => void (await Promise.all([standIns.close(), servers.stop()]));
  let databases: TestDatabases | undefined;
  const remove = async (): Promise<void> => {
    await databases?.remove();
    await removeNamespace(env);
  };
  const release = (): Promise<void> => remove().finally(stopServers);

  let app: TestApp | undefined;
  try {
    databases = await createTestDatabases(chosen, env);
    app = await TestApp.start(options, { ...env, ...databases.settings }, standIns, release);
    const roles = parseRoles(options.roles);
    if (roles.has('relay') && roles.has('projector')) await app.caughtUp();
    return app;
  } catch (error) {
    await (app ? app.dispose() : Promise.resolve(databases?.remove()).finally(stopServers));
    throw error;
  }
}
