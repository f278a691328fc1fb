import { identifier, money, rejected, toCents } from 'tidemark';
import { sqlCommand, sqlCreateCommand } from 'tidemark/postgres';
import { z } from 'zod';
import { ownerOfAccount, ownerOfCard, ownerOfUser } from './owners.js';
import { accountType, bank, cardType } from './tables.js';

const text = (max: number): z.ZodString =>
  z
    .string()
    .max(max)
    .refine((value) => !value.includes('\0'), 'expected no NUL character');
const name = text(200).trim().min(1, 'expected a name');
const limit = money()
  .refine((amount) => toCents(amount) >= 0n, 'expected 0 or more')
  .refine((amount) => toCents(amount) < 10n ** 19n, 'expected at most 17 digits before the point');
const nothing = z.object({});

export const registerUser = sqlCreateCommand(bank, {
  name: 'registerUser',
  idPrefix: 'USR-',
  input: z.object({ name }),
  async run(sql, { name }, { id, now }) {
    await sql`INSERT INTO "user" (id, name) VALUES (${id}, ${name})`;
    await sql`INSERT INTO user_metadata (user_id, created_at) VALUES (${id}, ${now})`;
    await sql`INSERT INTO user_kyc (user_id) VALUES (${id})`;
    return { userId: id };
  },
});

export const renameUser = sqlCommand(bank, {
  name: 'renameUser',
  input: z.object({ name }),
  async run(sql, { name }, { id, actor }) {
    const owner = await ownerOfUser(sql, id, actor);
    await sql`UPDATE "user" SET name = ${name} WHERE id = ${id}`;
    return owner;
  },
});

function requireEmpty(accounts: readonly { balance: string }[]): void {
  if (accounts.some(({ balance }) => Number(balance) !== 0)) {
    throw rejected('BALANCE_NOT_ZERO', 'An account with a balance cannot be closed.');
  }
}

export const removeUser = sqlCommand(bank, {
  name: 'removeUser',
  input: nothing,
  async run(sql, _, { id, actor }) {
    const owner = await ownerOfUser(sql, id, actor);
    requireEmpty(await sql`DELETE FROM account WHERE user_id = ${id} RETURNING balance`);
    await sql`DELETE FROM "user" WHERE id = ${id}`;
    return owner;
  },
});

export const openAccount = sqlCreateCommand(bank, {
  name: 'openAccount',
  idPrefix: 'ACC-',
  input: z.object({ userId: identifier(), type: accountType }),
  async run(sql, { userId, type }, { id, now, actor }) {
    const owner = await ownerOfUser(sql, userId, actor);
    const today = now.toISOString().slice(0, 10);
    await sql`INSERT INTO account (id, user_id, type, opened_on) VALUES (${id}, ${userId}, ${type}, ${today})`;
    await sql`INSERT INTO account_metadata (account_id) VALUES (${id})`;
    return owner;
  },
});

export const setAccountNotes = sqlCommand(bank, {
  name: 'setAccountNotes',
  input: z.object({ notes: text(20_000).nullable() }),
  async run(sql, { notes }, { id, actor }) {
    const owner = await ownerOfAccount(sql, id, actor);
    await sql`UPDATE account SET notes = ${notes} WHERE id = ${id}`;
    return owner;
  },
});

export const closeAccount = sqlCommand(bank, {
  name: 'closeAccount',
  input: nothing,
  async run(sql, _, { id, actor }) {
    const owner = await ownerOfAccount(sql, id, actor);
    requireEmpty(await sql`DELETE FROM account WHERE id = ${id} RETURNING balance`);
    return owner;
  },
});

export const issueCard = sqlCreateCommand(bank, {
  name: 'issueCard',
  idPrefix: 'CRD-',
  input: z.object({ accountId: identifier(), type: cardType, limit }),
  async run(sql, { accountId, type, limit }, { id, actor }) {
    const owner = await ownerOfAccount(sql, accountId, actor);
    await sql`INSERT INTO cards (id, account_id, type, "limit") VALUES (${id}, ${accountId}, ${type}, ${limit})`;
    await sql`INSERT INTO card_controls (card_id) VALUES (${id})`;
    return owner;
  },
});

export const setCardLimit = sqlCommand(bank, {
  name: 'setCardLimit',
  input: z.object({ limit: limit.nullable() }),
  async run(sql, { limit }, { id, actor }) {
    const owner = await ownerOfCard(sql, id, actor);
    await sql`UPDATE cards SET "limit" = ${limit} WHERE id = ${id}`;
    return owner;
  },
});

export const removeCard = sqlCommand(bank, {
  name: 'removeCard',
  input: nothing,
  async run(sql, _, { id, actor }) {
    const owner = await ownerOfCard(sql, id, actor);
    await sql`DELETE FROM cards WHERE id = ${id}`;
    return owner;
  },
});

export const controls = z
  .object({ frozen: z.boolean().nullish(), online: z.boolean().nullish(), international: z.boolean().nullish() })
  .meta({ title: 'BankCardControls', description: 'A control that is left out stays as it is.' });

export const setCardControls = sqlCommand(bank, {
  name: 'setCardControls',
  input: controls,
  async run(sql, { frozen, online, international }, { id, actor }) {
    const owner = await ownerOfCard(sql, id, actor);
    await sql`INSERT INTO card_controls (card_id) VALUES (${id}) ON CONFLICT DO NOTHING`;
    await sql`
      UPDATE card_controls
      SET frozen = coalesce(${frozen}, frozen), online = coalesce(${online}, online),
        international = coalesce(${international}, international)
      WHERE card_id = ${id}`;
    return owner;
  },
});

export const removeCardControls = sqlCommand(bank, {
  name: 'removeCardControls',
  input: nothing,
  async run(sql, _, { id, actor }) {
    const owner = await ownerOfCard(sql, id, actor);
    await sql`DELETE FROM card_controls WHERE card_id = ${id}`;
    return owner;
  },
});
