const DAY_MS = 86_400_000;
const INSTANT = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,6})\d*)?(Z|[+-]\d\d:\d\d)$/;

function outOfRange(): Error {
  return new Error('expected a time in the years 1 to 9999');
}

function isoOf(ms: number): string {
  const date = new Date(ms);
  if (!(date.getUTCFullYear() >= 1 && date.getUTCFullYear() <= 9999)) throw outOfRange();
  return date.toISOString();
}

export function dayFromEpoch(days: number): string {
  return isoOf(days * DAY_MS).slice(0, 10);
}

export function parseDay(text: string): string {
  if (!/^\d{4}-\d\d-\d\d$/.test(text)) throw outOfRange();
  return text;
}

/** Always with six decimals, so that instants sort as text. */
export function instantFromMicros(micros: bigint): string {
  const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
  return `${isoOf(Number((micros - fraction) / 1000n)).slice(0, 19)}.${String(fraction).padStart(6, '0')}Z`;
}

export function parseInstant(text: string): string {
  const [, seconds, fraction = '', zone] = INSTANT.exec(text) ?? [];
  if (seconds === undefined) throw outOfRange();
  return `${isoOf(Date.parse(`${seconds}${zone}`)).slice(0, 19)}.${fraction.padEnd(6, '0')}Z`;
}
