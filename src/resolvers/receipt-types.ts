import { Field, ID, Int, ObjectType } from 'type-graphql';
import type { Receipt } from '../mutations/receipt.js';

@ObjectType('Receipt', { description: 'Proof that a command is stored.' })
export class ReceiptType implements Receipt {
  @Field(() => ID) commandId!: string;
  @Field(() => ID) streamId!: string;
  @Field(() => Int, { description: "The stream's version after this command." }) version!: number;
  @Field(() => String, { description: 'Send it in the Tidemark-After header to read this write.' }) token!: string;
  @Field(() => Boolean, { description: 'True when this command id had already been carried out.' }) replayed!: boolean;
}

/** Extend it for a mutation's payload. */
@ObjectType()
export class Payload {
  @Field(() => ReceiptType) receipt!: Receipt;
}
