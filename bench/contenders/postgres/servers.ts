import { startServers } from '../../../dist/local-servers/index.js';
import { createTestDatabases } from '../../../dist/testing/test-databases.js';
import { bankingModule } from '../../../modules/banking/index.js';
import type { Bench } from '../../harness/bench.js';
import type { Namespace } from '../../harness/namespace.js';
import { SERVERS } from '../../harness/paths.js';

/** Starts PostgreSQL and Connect for one job. `env` has their settings, with a database for the new namespace. */
export async function startBankServers(bench: Bench): Promise<{ namespace: Namespace; env: NodeJS.ProcessEnv }> {
  const servers = await startServers({ needed: ['postgres', 'connect'], directory: SERVERS, env: bench.env });
  bench.defer(() => servers.stop());
  const namespace = bench.namespace();
  const databases = await createTestDatabases([bankingModule], { ...namespace.env, ...servers.settings });
  bench.defer(() => databases.remove());
  return { namespace, env: { ...servers.settings, ...databases.settings } };
}
