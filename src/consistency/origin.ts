/** The header that says which event a record came from, however many processors lie between. */
export const ORIGIN_HEADER = 'tidemark-origin';

/**
 * The event that a record derives from, and the record's share of it. Reactions and processors can turn one event into
 * many records, and a read with a consistency token must wait for them all. So a step that makes n records from one
 * gives each 1/n of that one's share. Once the shares that a projection has received add up to 1, it has them all.
 */
export interface Origin {
  /** The record's share is 1 / `parts`. */
  readonly parts: bigint;
  readonly stream: string;
  readonly epoch: number;
  readonly version: number;
}

export function formatOrigin({ parts, stream, epoch, version }: Origin): string {
  return `1/${parts} ${stream}@${epoch}.${version}`;
}

export function parseOrigin(header: unknown): Origin | undefined {
  if (header == null) return undefined;
  const [, parts, stream, epoch, version] =
    /^1\/([1-9]\d{0,30}) ([^/]+\/.{1,256})@(\d{1,9})\.(\d{1,15})$/s.exec(String(header)) ?? [];
  return stream === undefined
    ? undefined
    : { parts: BigInt(parts!), stream, epoch: Number(epoch), version: Number(version) };
}

export function splitOrigin(origin: Origin, records: number): string {
  return formatOrigin({ ...origin, parts: origin.parts * BigInt(records) });
}

function gcd(a: bigint, b: bigint): bigint {
  return b === 0n ? a : gcd(b, a % b);
}

export const NO_SHARE = '0/1';
export const WHOLE_SHARE = '1/1';

/** Adds one part in `parts` to a fraction such as `3/8`, exactly. */
export function addShare(sum: string, parts: bigint): string {
  const [above, below] = sum.split('/').map(BigInt) as [bigint, bigint];
  const [top, bottom] = [above * parts + below, below * parts];
  const common = gcd(top, bottom);
  return `${top / common}/${bottom / common}`;
}
