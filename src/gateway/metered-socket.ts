import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import type { Holding } from '../limits/shares.js';

export const TRY_AGAIN_LATER = 1013;
export const NO_SHARE_LEFT = "The caller has used its share of the gateway's WebSockets or of their memory";

const CLOSE_GRACE_MS = 1000;
const MAX_UNREAD_BYTES = 16 * 1024 * 1024;
/** About what the promises and callbacks of one message take, however short it is. */
const MESSAGE_OVERHEAD_BYTES = 1024;

/** A client that has stopped reading never answers a close, so it is cut off soon after. */
export function closeSocket(socket: WebSocket, code?: number, reason?: string): void {
  // A close frame has room for 123 bytes, and a reason may quote the client.
  socket.close(code, reason?.replace(/[^ -~]/g, '?').slice(0, 123));
  setTimeout(() => socket.terminate(), CLOSE_GRACE_MS).unref();
}

/** A client's frame on the wire: two bytes, a mask of four, a longer length if need be, and the payload. */
function frameBytes({ length }: Buffer): number {
  return 6 + (length < 126 ? 0 : length < 65_536 ? 2 : 8) + length;
}

/**
 * A WebSocket whose memory counts against its caller's share: messages that are still arriving, those that are being
 * handled, which for a subscription is until it ends, and those that the client has yet to read. Past the share it
 * closes.
 */
export class MeteredSocket {
  private arriving = 0;
  private lastChunk = 0;

  constructor(
    private readonly socket: WebSocket,
    stream: Duplex,
    private readonly held: Holding,
  ) {
    // ws says nothing of a message until it is whole, so its bytes are counted on the connection beneath.
    stream.prependListener('data', ({ length }: Buffer) => {
      this.lastChunk = length;
      if (this.take(length)) this.arriving += length;
    });
    socket.on('pong', (data) => this.keepArriving(this.arriving - frameBytes(data)));
    socket.on('ping', (data) => {
      this.keepArriving(this.arriving - frameBytes(data));
      void this.write(data.length + MESSAGE_OVERHEAD_BYTES, (done) => socket.pong(data, false, done));
    });
  }

  /** `handle` must not reject. */
  onMessage(handle: (text: string) => Promise<void>): void {
    this.socket.on('message', (data: Buffer) => {
      // The exact size of a fragmented message is unknown, but at most the last chunk can belong to the next message.
      this.keepArriving(Math.min(this.arriving - frameBytes(data), this.lastChunk));
      const bytes = data.length + MESSAGE_OVERHEAD_BYTES;
      if (!this.take(bytes)) return;
      if (this.socket.bufferedAmount > MAX_UNREAD_BYTES)
        return closeSocket(this.socket, TRY_AGAIN_LATER, 'Read the answers before asking for more');
      void handle(data.toString()).then(() => this.held.giveBack(bytes));
    });
  }

  /** Resolves once the message has left, which is what holds a subscription back for a slow reader. */
  send(text: string): Promise<void> {
    return this.write(text.length, (done) => this.socket.send(text, done));
  }

  private write(bytes: number, start: (done: () => void) => void): Promise<void> {
    return new Promise((resolve) => {
      if (!this.take(bytes)) return resolve();
      start(() => {
        this.held.giveBack(bytes);
        resolve();
      });
    });
  }

  private keepArriving(bytes: number): void {
    const left = Math.max(0, bytes);
    this.held.giveBack(this.arriving - left);
    this.arriving = left;
  }

  private take(bytes: number): boolean {
    if (this.socket.readyState !== this.socket.OPEN) return false;
    if (this.held.take(bytes)) return true;
    closeSocket(this.socket, TRY_AGAIN_LATER, NO_SHARE_LEFT);
    return false;
  }
}
