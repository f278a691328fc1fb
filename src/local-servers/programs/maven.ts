import { createHash } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Task } from '../server.js';
import { cached } from './cache.js';
import { findMaven } from './java.js';
import { run } from './run.js';

/** Returns a folder with the jars of the artifacts (`group:artifact:version`) and of all that they need. */
export async function fetchJars(title: string, artifacts: string[], task: Task): Promise<string> {
  const pom = pomOf(artifacts);
  const key = `${title.toLowerCase().replaceAll(' ', '-')}-${createHash('sha256').update(pom).digest('hex').slice(0, 8)}`;
  const fetch = async (folder: string): Promise<void> => {
    const { file, env } = await findMaven(task);
    await mkdir(folder);
    await writeFile(join(folder, 'pom.xml'), pom);
    const goal = ['dependency:copy-dependencies', '-DincludeScope=runtime', '-DoutputDirectory=lib'];
    await run(file, ['--batch-mode', '--quiet', '--strict-checksums', ...goal], task, { cwd: folder, env });
  };
  return join(await cached({ title, key, fetch }, task), 'lib');
}

function pomOf(artifacts: string[]): string {
  const coordinates = (artifact: string): string => {
    const [group, name, version] = artifact.split(':');
    return `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`;
  };
  return `<project>
  <modelVersion>4.0.0</modelVersion>
  ${coordinates('tidemark:servers:1')}
  <dependencies>
    ${artifacts.map((artifact) => `<dependency>${coordinates(artifact)}</dependency>`).join('\n    ')}
  </dependencies>
</project>
`;
}
