import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { serverStatus, startServers, stopServers, type ServerName } from '../../src/local-servers/index.js';
import { planServers } from '../../src/local-servers/plan.js';
import { identify, isAlive } from '../../src/local-servers/process-identity.js';
import { cached } from '../../src/local-servers/programs/cache.js';
import { updateRecord } from '../../src/local-servers/record.js';

let directory: string;
beforeEach(async () => {
  directory = await mkdtemp(join(tmpdir(), 'tidemark-'));
});
afterEach(() => rm(directory, { recursive: true }));

describe('choosing what to start', () => {
  test('a setting wins, and nothing is started or written for its server', async () => {
    const env = { MONGODB_URI: 'mongodb://db.example', POSTGRES_URL: 'postgres://unneeded.example' };
    const { settings, stop } = await startServers({ needed: ['mongodb'], directory, env });
    await stop();
    expect(settings).toEqual({ MONGODB_URI: 'mongodb://db.example' });
    expect(await readdir(directory)).toEqual([]);
  });

  test('Connect brings Kafka with it, unless it runs elsewhere', () => {
    expect(planServers(['connect'], { KAFKA_BROKERS: '' }).missing).toEqual(['kafka', 'connect']);
    expect(planServers(['connect'], { KAFKA_CONNECT_URL: 'http://connect.example' }).missing).toEqual([]);
  });

  test('an unknown server is refused by name', () => {
    expect(() => planServers(['redis' as ServerName], {})).toThrow(
      'Expected one of mongodb, kafka, postgres, connect, got "redis".',
    );
  });
});

describe('the record of a server', () => {
  test('a pid that now belongs to another process is never signalled', async () => {
    const stranger = spawn(process.execPath, ['-e', 'process.stdin.resume()']);
    const identity = identify(stranger.pid!);
    try {
      await mkdir(join(directory, 'kafka'));
      updateRecord(join(directory, 'kafka'), {
        process: { pid: stranger.pid!, started: 'earlier' },
        ports: { client: 1, internal: 2 },
      });
      expect(await serverStatus(directory)).toContainEqual({ name: 'kafka', running: false });
      await stopServers(directory);
      expect(isAlive(identity)).toBe(true);
    } finally {
      stranger.stdin.end();
    }
    expect(await once(stranger, 'exit')).toEqual([0, null]);
    expect(isAlive(identity)).toBe(false);
  });

  test('a damaged record reads as a stopped server', async () => {
    await mkdir(join(directory, 'kafka'));
    await writeFile(join(directory, 'kafka/server.json'), '{"proc');
    expect(await serverStatus(directory)).toContainEqual({ name: 'kafka', running: false });
  });
});

describe('the cache of programs', () => {
  const task = { progress: (): void => {}, signal: new AbortController().signal };
  const fetchWith = (fetch: (folder: string) => Promise<void>): Promise<string> =>
    cached({ title: 'Tool', key: 'tool', cache: directory, fetch }, task);
  const fill = async (folder: string): Promise<void> => {
    await mkdir(folder);
    await writeFile(join(folder, 'tool'), 'whole');
  };

  test('two fetches at once download once', async () => {
    const downloads: string[] = [];
    const download = (folder: string): Promise<void> => fill(folder).then(() => void downloads.push(folder));
    const [first, second] = await Promise.all([fetchWith(download), fetchWith(download)]);
    expect(downloads).toHaveLength(1);
    expect(second).toBe(first);
  });

  test('a failed fetch leaves nothing', async () => {
    const fail = (folder: string): Promise<void> => fill(folder).then(() => Promise.reject(new Error('offline')));
    await expect(fetchWith(fail)).rejects.toThrow('offline');
    expect(await readdir(directory)).toEqual([]);
  });

  test('what a killed fetch left is removed, not used', async () => {
    const leftover = `tool-${process.arch}@killed`;
    await mkdir(join(directory, leftover));
    expect(await readFile(join(await fetchWith(fill), 'tool'), 'utf8')).toBe('whole');
    expect(await readdir(directory)).not.toContain(leftover);
  });
});
