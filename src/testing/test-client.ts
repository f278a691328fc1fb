import { print, type DocumentNode, type GraphQLFormattedError } from 'graphql';
import { createClient, type Client } from 'graphql-ws';
import WebSocket from 'ws';
import type { FreshnessExtensions } from '../queries/freshness.js';

/** Text, or a document from GraphQL Code Generator, whose types then carry through. */
export type Document<Data, Variables> = string | (DocumentNode & { __apiType?: (variables: Variables) => Data });

export interface Response<Data> {
  readonly data?: Data | null;
  readonly errors?: readonly GraphQLFormattedError[];
  readonly extensions: FreshnessExtensions;
}

export interface RequestOptions {
  /** The caller, or null for one with no JWT. An admin if omitted. */
  readonly as?: { readonly sub: string; readonly roles?: readonly string[] } | null;
  /** Consistency tokens of writes that the request is to see. */
  readonly after?: string | readonly string[];
  readonly headers?: Readonly<Record<string, string>>;
  /** `/graphql` if omitted. */
  readonly path?: string;
}

export interface Subscription<Data> {
  /** Everything received so far. Wait on it with `eventually`. */
  readonly messages: readonly Response<Data>[];
  /** True once the gateway has ended the subscription or closed its socket. */
  readonly ended: boolean;
  close(): Promise<void>;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- the result of an operation given as text is not typed
type Untyped = any;

function textOf(document: string | DocumentNode): string {
  return typeof document === 'string' ? document : print(document);
}

/** Calls a gateway as its users do, over HTTP and WebSockets. */
export class TestClient {
  private readonly sockets = new Set<Client>();

  constructor(
    readonly url: string,
    /** Signs a JWT that the gateway accepts. */
    readonly token: (sub: string, roles?: readonly string[], expiresIn?: string) => Promise<string>,
  ) {}

  /** The whole response, errors and all. */
  async request<Data = Untyped, Variables = object>(
    document: Document<Data, Variables>,
    variables?: NoInfer<Variables>,
    { as, after = [], headers, path = '/graphql' }: RequestOptions = {},
  ): Promise<Response<Data>> {
    const tokens = [after].flat().join(',');
    const response = await fetch(this.url + path, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        ...(await this.authorization(as)),
        ...(tokens && { 'tidemark-after': tokens }),
        ...headers,
      },
      body: JSON.stringify({ query: textOf(document), variables }),
    });
    return JSON.parse(await response.text()) as Response<Data>;
  }

  /** The response's data. It throws if there are errors. */
  async data<Data = Untyped, Variables = object>(
    document: Document<Data, Variables>,
    variables?: NoInfer<Variables>,
    options?: RequestOptions,
  ): Promise<Data> {
    const { data, errors } = await this.request(document, variables, options);
    if (errors) throw new Error(`The response has errors: ${JSON.stringify(errors)}`);
    return data!;
  }

  subscribe<Data = Untyped, Variables = object>(
    document: Document<Data, Variables>,
    variables?: NoInfer<Variables>,
    { as, after, path = '/graphql' }: RequestOptions = {},
  ): Subscription<Data> {
    const url = this.url.replace(/^http/, 'ws') + path;
    const socket = createClient({
      url,
      webSocketImpl: WebSocket,
      retryAttempts: 0,
      connectionParams: () => this.authorization(as),
    });
    this.sockets.add(socket);
    const subscription = { messages: [] as Response<Data>[], ended: false, close: () => dispose(socket) };
    const end = (): void => void (subscription.ended = true);
    socket.subscribe(
      { query: textOf(document), variables: variables as Record<string, unknown>, extensions: { after } },
      {
        next: (message) => subscription.messages.push(message as unknown as Response<Data>),
        error: end,
        complete: end,
      },
    );
    return subscription;
  }

  async closeSockets(): Promise<void> {
    await Promise.all([...this.sockets].map(dispose));
    this.sockets.clear();
  }

  private async authorization(
    as: RequestOptions['as'] = { sub: 'tester', roles: ['admin'] },
  ): Promise<Record<string, string>> {
    return as ? { authorization: `Bearer ${await this.token(as.sub, as.roles)}` } : {};
  }
}

/** Disposing of a client whose connection failed rejects, and there is nothing more to do about it. */
async function dispose(socket: Client): Promise<void> {
  await Promise.resolve(socket.dispose()).catch(() => undefined);
}
