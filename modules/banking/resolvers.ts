import { Access, identifier, mutation, payloadType, resolversFor, row, type Context } from 'tidemark';
import type { SqlSent } from 'tidemark/postgres';
import { Arg, Ctx, ID, Query, Resolver } from 'type-graphql';
import { z } from 'zod';
import * as commands from './commands.js';
import type { Owner } from './owners.js';
import { bankAccounts, bankUsers } from './projections.js';
import { BankAccount, BankCard, BankUser } from './types.js';

const payload = payloadType('BankPayload', {
  rows: { user: [BankUser, ({ result }: SqlSent<Owner>) => result.userId] },
  fields: z.object({ id: identifier().describe('The user, account or card that the command was about.') }),
  from: ({ receipt }) => ({ id: receipt.streamId }),
});

const create = { payload, input: false };
const [onUser, onAccount, onCard] = ['userId', 'accountId', 'cardId'].map((id) => ({
  payload,
  id,
  expectedVersion: true,
}));

export const bankResolvers = resolversFor(BankUser, {
  access: 'signed-in',
  query: { bankUser: row() },
  mutation: {
    // The new user's id is nobody's `sub` yet, so no customer could own the result.
    registerBankUser: mutation(commands.registerUser, { ...create, access: { roles: ['admin'] } }),
    renameBankUser: mutation(commands.renameUser, onUser),
    removeBankUser: mutation(commands.removeUser, onUser),
    openBankAccount: mutation(commands.openAccount, create),
    setBankAccountNotes: mutation(commands.setAccountNotes, onAccount),
    closeBankAccount: mutation(commands.closeAccount, onAccount),
    issueBankCard: mutation(commands.issueCard, create),
    setBankCardLimit: mutation(commands.setCardLimit, onCard),
    removeBankCard: mutation(commands.removeCard, onCard),
    setBankCardControls: mutation(commands.setCardControls, {
      ...onCard,
      args: z.object({ controls: commands.controls }),
      before: ({ controls }) => controls,
    }),
    removeBankCardControls: mutation(commands.removeCardControls, onCard),
  },
  subscription: { bankUserUpdated: row() },
});

/** These give a part of a row, so they are written by hand. */
@Resolver()
export class BankParts {
  @Access('signed-in')
  @Query(() => [BankAccount])
  async bankAccounts(@Arg('userId', () => ID) userId: string, @Ctx() { read }: Context): Promise<readonly object[]> {
    return (await read.row(bankUsers, userId))?.accounts ?? [];
  }

  @Access('signed-in')
  @Query(() => [BankCard])
  async bankCards(@Arg('accountId', () => ID) accountId: string, @Ctx() { read }: Context): Promise<readonly object[]> {
    return (await read.row(bankAccounts, accountId))?.cards ?? [];
  }
}
