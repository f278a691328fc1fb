// MongoDB compares text byte by byte, which puts "100.00" before "9.00" and "Hamlet" before "aida". So a row also stores
// a key for such a field: text whose bytes are in the order that the values should have. Keys are stored, so a change
// to how they are made needs a new name in `KeyKind`.

/** `text` sorts alphabetically. `form` sorts a plain decimal by its value, an instant by its time, and the rest as text. */
export type KeyKind = 'text' | 'form';

/** Keys go into indexes and cursors, so only this many characters count. Values that agree that far are a tie. */
export const MAX_KEY_LENGTH = 1024;

const DECIMAL = /^(-?)(\d+)(?:\.(\d+))?$/;
const INSTANT = /^(\d{4}-\d\d-\d\dT\d\d:\d\d)(?:(:\d\d)(?:\.(\d+))?)?(Z|[+-]\d\d:\d\d)$/;
const ACCENTS = /[\u0300-\u036f]/g;
const HALF_A_CHARACTER = /[\ud800-\udbff]$/;

/** Letters that Unicode does not take apart into a plain letter and an accent. */
const PLAIN_LETTERS: Readonly<Record<string, string>> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  þ: 'th',
  ð: 'd',
  đ: 'd',
  ħ: 'h',
  ı: 'i',
  ł: 'l',
  ŋ: 'n',
  ø: 'o',
  ŧ: 't',
  ς: 'σ',
  '’': "'",
};
const SPECIAL_LETTERS = new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g');

function textKey(text: string): string {
  return text
    .slice(0, 4 * MAX_KEY_LENGTH)
    .normalize('NFKD')
    .toLowerCase()
    .replace(ACCENTS, '')
    .replace(SPECIAL_LETTERS, (letter) => PLAIN_LETTERS[letter]!)
    .slice(0, MAX_KEY_LENGTH)
    .replace(HALF_A_CHARACTER, '');
}

function significant(digits: string): string {
  return digits.slice(0, MAX_KEY_LENGTH).replace(/0+$/, '');
}

/**
 * The count of digits before the point comes first, behind its own length, so a longer number sorts higher. A negative
 * number has each digit turned round, and ends on a high character so that -1 comes after -1.5.
 */
function decimalKey([, sign, padded, decimals = '']: RegExpExecArray): string {
  const whole = padded!.replace(/^0+/, '');
  const digits = significant(whole + decimals);
  const size = `${String(whole.length).length}${whole.length}${digits}`;
  return sign && digits ? `1${size.replace(/\d/g, (digit) => String(9 - Number(digit)))}~` : `2${size}`;
}

/** In UTC, with no closing Z, which would put 10:00:00Z after 10:00:00.5Z. */
function instantKey([, minute, second = ':00', decimals = '', zone]: RegExpExecArray): string {
  const utc = zone === 'Z' ? minute! : (new Date(`${minute}${zone}`).toJSON() ?? minute).slice(0, 16);
  return `3${utc.toLowerCase()}${second}.${significant(decimals)}`;
}

/** A value that is not text sorts as it is, and so is its own key. */
export function sortKey(kind: KeyKind, value: unknown): unknown {
  if (typeof value !== 'string' || value === '') return value;
  if (kind === 'text') return textKey(value);
  const decimal = DECIMAL.exec(value);
  if (decimal) return decimalKey(decimal);
  const instant = INSTANT.exec(value);
  return instant ? instantKey(instant) : `3${textKey(value)}`;
}

/** Whether values like this one are in the same order with and without their keys, given equally many decimals. */
export function keepsItsPlace(kind: KeyKind, value: unknown): boolean {
  return typeof value !== 'string' || (kind === 'form' && INSTANT.exec(value)?.[4] === 'Z');
}
