import type { Socket } from 'node:net';

const draining = new WeakMap<Socket, Promise<void>>();

function drained(socket: Socket): Promise<void> {
  let promise = draining.get(socket);
  if (!promise) {
    promise = new Promise((resolve) => {
      const done = (): void => {
        draining.delete(socket.off('drain', done).off('close', done));
        resolve();
      };
      socket.on('drain', done).on('close', done);
    });
    draining.set(socket, promise);
  }
  return promise;
}

/**
 * A response that is about to be written stays in memory until its client reads it. This calls back once it has left.
 */
export function whenSent(socket: Socket, callback: () => void): void {
  setImmediate(() => {
    if (socket.writableNeedDrain && !socket.destroyed) void drained(socket).then(callback);
    else callback();
  });
}
