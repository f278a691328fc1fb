import { randomInt } from 'node:crypto';
import { badInput, type TidemarkError } from '../errors.js';
import { FORMAT } from './format.js';
import { isId } from '../model/names.js';

/** Names one write: a stream at a version. */
export interface ConsistencyToken {
  readonly epoch: number;
  readonly aggregate: string;
  readonly streamId: string;
  readonly version: number;
  /** Random, so that a consistency token cannot be guessed and presented before its write exists (see `TokenWaits`). */
  readonly nonce: number;
}

export function encodeToken({ epoch, aggregate, streamId, version, nonce }: ConsistencyToken): string {
  return Buffer.from(`${FORMAT}:${epoch}:${version}:${nonce}:${aggregate}:${streamId}`).toString('base64url');
}

/** Makes the consistency token for a write that has just been acknowledged. */
export function issueToken(write: Omit<ConsistencyToken, 'nonce'>): string {
  return encodeToken({ nonce: randomInt(1e14, 3e14), ...write });
}

const TOKEN = new RegExp(`^${FORMAT}:(\\d{1,9}):(\\d{1,15}):(\\d{1,15}):([^:]+):(.+)$`, 's');

export function notAToken(): TidemarkError {
  return badInput('Tidemark-After', "expected receipts' tokens, with commas between them");
}

export function decodeToken(text: string): ConsistencyToken {
  const [, epoch, version, nonce, aggregate, streamId] = TOKEN.exec(Buffer.from(text, 'base64url').toString()) ?? [];
  if (aggregate === undefined || !isId(streamId)) throw notAToken();
  return { epoch: Number(epoch), aggregate, streamId, version: Number(version), nonce: Number(nonce) };
}
