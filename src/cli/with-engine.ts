import { Engine } from '../app/engine.js';
import { startWorkers } from '../app/roles.js';
import { Feed } from '../rows/feed.js';
import { loadConfig } from './load-config.js';
import { withLocalServers } from './local-settings.js';

/** Runs an operation against the servers that the settings name, or else the project's local ones. */
export async function withEngine<Result>(
  modules: readonly string[] | undefined,
  work: (engine: Engine, feed: Feed) => Promise<Result>,
): Promise<Result> {
  const engine = new Engine({
    config: await loadConfig(),
    env: { LOG_LEVEL: 'silent', ...(await withLocalServers()) },
    modules,
  });
  // Fail now if the database is down or in a newer format, since the feed would wait silently.
  await engine.readCluster.connect();
  await Promise.all(engine.builders.map(({ model }) => engine.board.readControl(model.name)));
  const feed = new Feed(engine.board, engine.logger);
  const workers = startWorkers(engine, feed, new Set());
  try {
    await feed.loaded;
    return await work(engine, feed);
  } finally {
    await workers.stop();
    await engine.close();
  }
}
