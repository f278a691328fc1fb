import { messageOf } from '../../errors.js';
import { pause } from '../../concurrency/retry.js';
import type { ConnectorConfig } from '../tables/existing-connector.js';

const REQUEST_MS = 30_000;
const STOP_MS = 60_000;
const POLL_MS = 100;

export interface ConnectorStatus {
  readonly connector: { readonly state: string; readonly trace?: string };
  readonly tasks: readonly { readonly state: string; readonly trace?: string }[];
}

/** One connector, through Kafka Connect's REST API. */
export class ConnectClient {
  constructor(
    private readonly address: string,
    private readonly name: string,
    private readonly signal: AbortSignal,
  ) {}

  /** Undefined if there is no such connector. */
  config(): Promise<ConnectorConfig | undefined> {
    return this.call('GET', '/config');
  }

  status(): Promise<ConnectorStatus | undefined> {
    return this.call('GET', '/status');
  }

  async configure(config: ConnectorConfig): Promise<void> {
    await this.call('PUT', '/config', config);
  }

  async resume(): Promise<void> {
    await this.call('PUT', '/resume');
  }

  async restartFailed(): Promise<void> {
    await this.call('POST', '/restart?includeTasks=true&onlyFailed=true');
  }

  /** Returns once its task has gone. */
  async stop(): Promise<void> {
    await this.call('PUT', '/stop');
    for (const deadline = performance.now() + STOP_MS; performance.now() < deadline; await pause(POLL_MS)) {
      const status = await this.status();
      if (status?.connector.state === 'STOPPED' && status.tasks.length === 0) return;
    }
    throw new Error(`The connector ${this.name} did not stop.`);
  }

  /** Connect keeps a deleted connector's offsets, from which a new one of that name would try to go on. */
  async remove(): Promise<void> {
    await this.stop();
    await this.call('DELETE', '/offsets');
    await this.call('DELETE', '');
  }

  private async call<Result>(method: string, path: string, body?: object): Promise<Result | undefined> {
    const url = new URL(`${this.address.replace(/\/$/, '')}/connectors/${this.name}${path}`);
    const credentials = url.username && `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
    const authorization = credentials && { authorization: `Basic ${Buffer.from(credentials).toString('base64')}` };
    const response = await fetch(url.origin + url.pathname + url.search, {
      method,
      headers: { 'content-type': 'application/json', ...authorization },
      body: body && JSON.stringify(body),
      signal: AbortSignal.any([this.signal, AbortSignal.timeout(REQUEST_MS)]),
    }).catch((cause: Error) => {
      throw new Error(`Kafka Connect is out of reach: ${messageOf(cause.cause ?? cause)}`, { cause });
    });
    const text = await response.text();
    if (response.status === 404 && method === 'GET') return undefined;
    if (!response.ok)
      throw new Error(`Kafka Connect answered ${method} ${url.pathname} with ${response.status}: ${text}`);
    return text ? (JSON.parse(text) as Result) : undefined;
  }
}
