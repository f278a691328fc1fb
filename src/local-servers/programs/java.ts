import { join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import type { Task } from '../server.js';
import { cached } from './cache.js';
import { condaCreate } from './conda.js';

/** Java 25 or later from PATH, or else from conda-forge. */
export async function findJava(task: Task): Promise<string> {
  const java = await which('java', { nothrow: true });
  if (java !== null && (await majorVersion(java)) >= 25) return java;
  return join(await fetchJava(task), 'lib/jvm/bin/java');
}

/** Maven from PATH if there is a Java for it to run on, or else both from conda-forge. */
export async function findMaven(task: Task): Promise<{ file: string; env?: Record<string, string> }> {
  const maven = await which('mvn', { nothrow: true });
  if (maven !== null && !(await execa(maven, ['--version'], { reject: false })).failed) return { file: maven };
  const folder = await fetchJava(task);
  return { file: join(folder, 'bin/mvn'), env: { JAVA_HOME: join(folder, 'lib/jvm') } };
}

function fetchJava(task: Task): Promise<string> {
  const fetch = (folder: string): Promise<void> => condaCreate(folder, ['openjdk=25', 'maven=3'], task);
  return cached({ title: 'Java and Maven', key: 'java-25', fetch }, task);
}

async function majorVersion(java: string): Promise<number> {
  const { stderr } = await execa(java, ['-version'], { reject: false });
  return Number(/version "(\d+)/.exec(stderr)?.[1] ?? 0);
}
