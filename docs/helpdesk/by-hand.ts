import {
  Access,
  BigInteger,
  connectionOf,
  DateTime,
  Day,
  Decimal,
  inputType,
  Live,
  Money,
  PageArgs,
  Payload,
  ReceiptType,
  RowType,
  Send,
  type Changes,
  type Context,
  type Page,
  type Receipt,
  type RowOf,
} from 'tidemark';
import { Arg, Args, Ctx, Field, ID, Mutation, ObjectType, Query, Resolver } from 'type-graphql';
import type { z } from 'zod';
import { tickets } from './rows.js';
import { request, ticket } from './ticket.js';

type TicketRow = RowOf<typeof tickets>;

@ObjectType({ implements: RowType })
class Summary {
  @Field(() => ID) id!: string;
  @Field(() => Money) cost!: string;
  @Field(() => DateTime) openedAt!: string;
}

@ObjectType()
class PhoneCallPayload extends Payload {
  @Field(() => ReceiptType) opening!: Receipt;
}

const SummaryConnection = connectionOf('Summary', () => Summary);
const RequestInput = inputType('RequestInput', request);

@Resolver()
export class PhoneCalls {
  @Access({ roles: ['agent'] })
  @Mutation(() => PhoneCallPayload)
  async logPhoneCall(
    @Arg('input', () => RequestInput) input: z.input<typeof request>,
    @Send() send: Send,
  ): Promise<PhoneCallPayload> {
    const { receipt: opening } = await send(ticket.commands.open({ ...input, dueAt: null }));
    const { receipt } = await send(ticket.commands.solve(opening.streamId, {}));
    return { receipt, opening };
  }

  @Access('signed-in')
  @Query(() => SummaryConnection)
  solvedTickets(@Args(() => PageArgs) page: PageArgs, @Ctx() { read }: Context): Promise<Page<TicketRow>> {
    return read.page(tickets, 'newest', { ...page, solved: true });
  }

  @Access((actor) => actor.sub !== null)
  @Live(() => Summary)
  solvedTicket(@Ctx() { watch }: Context): Changes<TicketRow> {
    return watch.list(tickets, 'newest', { solved: true });
  }
}

@ObjectType()
export class Usage {
  @Field(() => Day) day!: string;
  @Field(() => BigInteger) bytes!: string;
  @Field(() => Decimal) pricePerByte!: string;
}
