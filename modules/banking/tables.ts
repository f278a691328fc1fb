import { column, defineSource, defineTable } from 'tidemark/postgres';
import { z } from 'zod';
import { migrations } from './migrations.js';

export const accountType = z.enum(['savings', 'loan', 'fixed_deposit', 'credit']).meta({ title: 'AccountType' });
export const cardType = z.enum(['debit', 'credit', 'forex']).meta({ title: 'CardType' });

const { boolean, date, numeric, oneOf, text, timestamptz } = column;

export const bank = defineSource({ name: 'bank', migrations });

export const user = defineTable(bank, 'user', { key: 'id', columns: { id: text(), name: text() } });

export const userMetadata = defineTable(bank, 'user_metadata', {
  key: 'user_id',
  columns: { user_id: text(), language: text(), created_at: timestamptz() },
});

export const userAddress = defineTable(bank, 'user_address', {
  key: 'id',
  columns: {
    id: text(),
    user_id: text(),
    street: text().nullable(),
    city: text().nullable(),
    country: text().nullable(),
  },
});

// document_number is not declared, so it never leaves PostgreSQL.
export const userKyc = defineTable(bank, 'user_kyc', {
  key: 'user_id',
  columns: { user_id: text(), verified: boolean(), verified_on: date().nullable() },
});

export const account = defineTable(bank, 'account', {
  key: 'id',
  columns: {
    id: text(),
    user_id: text(),
    type: oneOf(accountType),
    balance: numeric(2),
    opened_on: date().nullable(),
    notes: text().nullable(),
  },
});

export const accountMetadata = defineTable(bank, 'account_metadata', {
  key: 'account_id',
  columns: { account_id: text(), currency: text(), branch: text().nullable() },
});

export const cards = defineTable(bank, 'cards', {
  key: 'id',
  columns: { id: text(), account_id: text(), type: oneOf(cardType), limit: numeric(2).nullable() },
});

export const cardControls = defineTable(bank, 'card_controls', {
  key: 'card_id',
  columns: { card_id: text(), frozen: boolean(), online: boolean(), international: boolean() },
});
