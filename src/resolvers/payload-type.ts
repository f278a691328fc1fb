import { Field, ObjectType, type ClassType } from 'type-graphql';
import { z } from 'zod';
import { ReceiptType } from './receipt-types.js';
import type { Receipt } from '../mutations/receipt.js';
import { namedClass, prototypeOf } from './classes.js';
import { declareFields } from './field-type.js';
import { declareReference, type RowTypeReference } from './object-type.js';

/** What sending any command gives. */
export interface Stored {
  readonly receipt: Receipt;
}

/** The type of a mutation's answer, and how that is made of what its command gave. */
export interface PayloadClass<Sent extends Stored = Stored> extends ClassType<Stored> {
  readonly of: (sent: Sent) => Stored;
}

interface PayloadOptions<Sent> {
  readonly description?: string;
  /**
   * Fields that give rows as they are after the command. A row's id is the stream's, unless a function beside its type
   * gives another.
   */
  readonly rows?: Readonly<Record<string, RowTypeReference | readonly [RowTypeReference, (sent: Sent) => string]>>;
}

const SENT = Symbol('sent');

/**
 * A payload: `receipt`, rows, and `fields` of its own. `from` gives those from what the command stored, so a repeat
 * gets the same answer.
 */
export function payloadType<
  Sent extends Stored = Stored,
  Fields extends z.ZodObject = z.ZodObject<Record<never, never>>,
>(
  name: string,
  options?: PayloadOptions<Sent> &
    (
      | { readonly fields: Fields; readonly from: (sent: Sent) => NoInfer<z.output<Fields>> }
      | { readonly fields?: undefined; readonly from?: undefined }
    ),
): PayloadClass<Sent> {
  const { description, rows = {}, fields = z.object({}), from } = options ?? {};
  const target = namedClass<Stored>(name);
  ObjectType(name, { description })(target);
  Field(() => ReceiptType)(prototypeOf(target), 'receipt');
  for (const [field, row] of Object.entries(rows)) {
    const [type, idOf] = 'projection' in row || typeof row === 'function' ? [row] : row;
    declareReference(
      target,
      field,
      type,
      (root: { [SENT]: Sent }) => idOf?.(root[SENT]) ?? root[SENT].receipt.streamId,
    );
  }
  declareFields(target, fields.shape, { side: 'out', name, path: name });
  return Object.assign(target, { of: (sent: Sent) => ({ [SENT]: sent, ...sent, ...from?.(sent) }) });
}
