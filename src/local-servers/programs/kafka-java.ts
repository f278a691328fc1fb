import { join } from 'node:path';
import type { Task } from '../server.js';
import { findJava } from './java.js';
import { fetchJars } from './maven.js';

const kafkaVersion = '4.4.0';
const log4jVersion = '2.25.5';

const artifacts = [
  ...['kafka_2.13', 'kafka-tools', 'connect-runtime', 'connect-json', 'connect-transforms'].map(
    (name) => `org.apache.kafka:${name}:${kafkaVersion}`,
  ),
  ...['log4j-core', 'log4j-slf4j-impl', 'log4j-1.2-api'].map(
    (name) => `org.apache.logging.log4j:${name}:${log4jVersion}`,
  ),
];

/** What runs the broker, Connect and Kafka's console tools: `java -cp <classpath> <main class>`. */
export async function kafkaJava(
  task: Task = { progress: () => {}, signal: new AbortController().signal },
): Promise<{ java: string; classpath: string }> {
  const java = await findJava(task);
  return { java, classpath: join(await fetchJars('Kafka', artifacts, task), '*') };
}
