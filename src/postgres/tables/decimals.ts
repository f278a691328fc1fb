/**
 * The digits of a Kafka Connect decimal: base64 of a big-endian two's complement integer, to be divided by 10^scale.
 */
export function decimalFromBytes(base64: string, scale: number): string {
  const bytes = Buffer.from(base64, 'base64');
  if (bytes.length === 0 || bytes.toString('base64') !== base64) throw new Error('expected a decimal in base64');
  const unscaled = BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`));
  if (scale <= 0) return String(unscaled * 10n ** BigInt(-scale));
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The one spelling of a decimal: with exactly `scale` decimals, or with no trailing zeros if there is no scale. */
export function withScale(text: string, scale: number | undefined): string {
  const [, whole, fraction = ''] = /^(-?\d+)(?:\.(\d+))?$/.exec(text) ?? [];
  if (whole === undefined) throw new Error('expected a finite number');
  const decimals = fraction.replace(/0+$/, '').padEnd(scale ?? 0, '0');
  if (decimals.length > (scale ?? Infinity)) throw new Error(`expected at most ${scale} decimals`);
  return decimals ? `${whole}.${decimals}` : whole;
}
