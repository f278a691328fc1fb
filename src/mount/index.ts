import 'reflect-metadata';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Logger } from 'pino';
import type { Role } from '../app/role-names.js';
import { startRuntime } from '../app/runtime.js';
import type { Environment } from '../app/settings.js';
import type { Config } from '../model/config.js';

export interface MountOptions {
  /** `process.env` if omitted. `PORT` and `HOST` are not used. */
  readonly env?: Environment;
  /** All of them if omitted. */
  readonly roles?: readonly Role[];
  /** All of the config's if omitted. */
  readonly modules?: readonly string[];
  /**
   * Changes whenever the app's code does, as a commit's hash would. If omitted, snapshots do not outlive the process.
   */
  readonly codeHash?: string;
  readonly logger?: Logger;
}

export interface Mounted {
  /**
   * Serves Tidemark's paths. For any other it calls `next`, or else answers 404. It is Express middleware as it stands.
   */
  readonly handle: (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;
  /**
   * For the server's `upgrade` event. It returns false, and leaves the socket alone, for a path that is not Tidemark's.
   */
  readonly upgrade: (request: IncomingMessage, socket: Duplex, head: Buffer) => boolean;
  /** Closes the WebSockets, lets requests finish, and stops the roles. Call it as the server closes. */
  stop(): Promise<void>;
}

/**
 * Runs Tidemark within an HTTP server of the app's own, as `tidemark start` would run it.
 *
 * Importing it patches kafkajs and the MongoDB driver for the whole process, so the app's own clients get the same
 * repairs if they share Tidemark's copies of those packages. `stop` does not undo that.
 */
export async function mount(config: Config, { env = process.env, ...options }: MountOptions = {}): Promise<Mounted> {
  const { handle, upgrade, stop } = await startRuntime({ ...options, config, env, development: false });
  return {
    handle(request, response, next = () => void response.writeHead(404).end()) {
      if (!handle(request, response)) next();
    },
    upgrade,
    stop,
  };
}
