import { fileURLToPath } from 'node:url';
import { startServers } from '../../dist/local-servers/index.js';

/** Jest's global set-up. The workers inherit the settings through the environment. */
export default async function startTestServers() {
  globalThis.testServers = await startServers({
    needed: ['mongodb', 'kafka'],
    directory: fileURLToPath(new URL('../../.tidemark/test-servers', import.meta.url)),
    env: process.env,
    progress: (message) => process.stderr.write(`${message}\n`),
  });
  Object.assign(process.env, globalThis.testServers.settings);
}
