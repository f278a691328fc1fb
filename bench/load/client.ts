import { Pool } from 'undici';

const ANSWER_MS = 60_000;

export interface Request {
  readonly authorization: string;
  readonly body: string | Buffer;
  /** Pieces of text that the answer must hold. Looking for them costs far less than parsing it. */
  readonly expected: readonly string[];
}

export type Send = (request: Request) => Promise<string>;

/** Serialises an operation once. The function that it returns adds the variables. */
export function operation(query: string): (variables: object) => string {
  const start = JSON.stringify({ operationName: /^\w+ (\w+)/.exec(query)![1], query }).slice(0, -1);
  return (variables) => `${start},"variables":${JSON.stringify(variables)}}`;
}

function sender(pool: Pool, path: string): Send {
  return ({ authorization, body, expected }) =>
    new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let status = 0;
      pool.dispatch(
        { path, method: 'POST', headers: ['content-type', 'application/json', 'authorization', authorization], body },
        {
          onRequestStart() {},
          onResponseError: (_, error) => reject(error),
          onResponseStart: (_, code) => void (status = code),
          onResponseData: (_, chunk) => void chunks.push(chunk),
          onResponseEnd() {
            const text = Buffer.concat(chunks).toString();
            if (status === 200 && !text.includes('"errors":') && expected.every((piece) => text.includes(piece))) {
              return resolve(text);
            }
            reject(new Error(`Expected ${expected.join(' and ') || 'data'}, got ${status} ${text.slice(0, 600)}`));
          },
        },
      );
    });
}

/** Lends `work` kept-alive connections, as many as it has requests in flight. A wrong answer is an error. */
export async function withClient<Result>(
  url: string,
  work: (send: Send) => Promise<Result>,
  path = '/graphql',
): Promise<Result> {
  const pool = new Pool(url, { headersTimeout: ANSWER_MS, bodyTimeout: ANSWER_MS });
  return work(sender(pool, path)).finally(() => pool.destroy());
}
