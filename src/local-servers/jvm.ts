import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { kafkaJava } from './programs/kafka-java.js';
import type { Launch, Task } from './server.js';

export type Properties = Record<string, string | number | boolean>;

/** Writes a Java properties file, and returns its path. */
export async function writeProperties(folder: string, name: string, properties: Properties): Promise<string> {
  // Java reads these files as Latin-1, so any other character of a path has to be escaped.
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const lines = Object.entries(properties).map(
    ([key, value]) => `${key}=${String(value).replace(/[^ -~]|\\/g, escape)}\n`,
  );
  const file = join(folder, name);
  await writeFile(file, lines.join(''));
  return file;
}

/**
 * A small, quickly started JVM with Kafka's jars, lacking only its main class. It logs warnings, and all of `verbose`.
 */
export async function kafkaJvm(folder: string, verbose: string, task: Task): Promise<Launch> {
  const { java, classpath } = await kafkaJava(task);
  const logging = await writeProperties(folder, 'log4j2.properties', {
    'appender.out.type': 'Console',
    'appender.out.name': 'out',
    'appender.out.layout.type': 'PatternLayout',
    'appender.out.layout.pattern': '%d %p %m (%c)%n',
    'rootLogger.level': 'WARN',
    'rootLogger.appenderRef.out.ref': 'out',
    'logger.verbose.name': verbose,
    'logger.verbose.level': 'INFO',
  });
  const memory = ['-Xms128m', '-Xmx768m', '-XX:+UseSerialGC', '-XX:+ExitOnOutOfMemoryError'];
  const quickStart = ['-XX:TieredStopAtLevel=1', '-XX:-UsePerfData', '-Dlog4j2.disableJmx=true'];
  return { file: java, args: [...memory, ...quickStart, `-Dlog4j2.configurationFile=${logging}`, '-cp', classpath] };
}
