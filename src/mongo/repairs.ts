import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { prototypeToPatch } from '../patch-target.js';

// package.json pins both Mongoose and the driver, so that Mongoose is given the version that is mended here.

interface Connection {
  readonly closed: boolean;
  readonly socket: Socket;
  cleanup: (this: Connection, error: Error) => void;
}

/**
 * When a socket does not take a command at once, the driver waits for it to drain or to report an error. A socket that
 * is closing or times out does neither, so that command would never end, and nor would every batch behind it.
 */
function failWritesOnClose(): void {
  const fromMongoose = createRequire(createRequire(import.meta.url).resolve('mongoose'));
  const prototype = prototypeToPatch<Connection>(fromMongoose, {
    path: 'mongodb/lib/cmap/connection.js',
    exported: 'Connection',
    methods: { cleanup: 1 },
    fields: ['closed', 'socket'],
  });
  const { cleanup } = prototype;
  prototype.cleanup = function (this: Connection, error): void {
    if (this.closed) return;
    cleanup.call(this, error);
    if (this.socket.listenerCount('drain') > 0) this.socket.emit('error', error);
  };
}

failWritesOnClose();
