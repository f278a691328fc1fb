const STAMP_DIGITS = 11;

function digits(value: number, length: number): string {
  return value.toString(36).padStart(length, '0');
}

/**
 * A revision is `<epoch>.<generation>.<stamp>` in fixed-width base 36, so that revisions compare as strings. The stamp
 * is higher than the row's previous one, and never lower than the current time. So it still rises when a row's document
 * was lost, along with its previous revision, and is written again by a repair.
 */
export function nextRevision(
  generation: { readonly epoch: number; readonly generation: number },
  previous: string | undefined,
  now: number,
): string {
  const last = parseInt(String(previous).slice(-STAMP_DIGITS), 36);
  const stamp = Math.max(previous !== undefined && Number.isSafeInteger(last) ? last + 1 : 0, now * 100);
  return `${digits(generation.epoch, 3)}.${digits(generation.generation, 4)}.${digits(stamp, STAMP_DIGITS)}`;
}
