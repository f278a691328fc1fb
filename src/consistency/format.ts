import { SetupError } from '../errors.js';

/** The version of everything that Tidemark stores or hands out: log documents, rows and consistency tokens. */
export const FORMAT = 1;

/**
 * The format of a projection whose rows have sort keys. A build that knows only format 1 would write rows without them.
 */
export const KEYED_ROWS_FORMAT = 2;

export function checkFormat(what: string, format: number, highest = FORMAT): void {
  if (format > highest) {
    throw new SetupError(
      `${what} is stored in format ${format}, and this build of Tidemark reads up to format ${highest}. Upgrade Tidemark.`,
    );
  }
}
