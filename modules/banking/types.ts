import { objectType } from 'tidemark';
import { bankUsers } from './projections.js';

export const BankUser = objectType('BankUser', bankUsers, { expose: ['name'] });
BankUser.nest('metadata', 'BankUserMetadata', { expose: ['language', 'createdAt'] });
BankUser.nest('addresses', 'BankAddress', { expose: ['id', 'street', 'city', 'country'] });
BankUser.nest('kyc', 'BankKyc', { expose: ['verified', 'verifiedOn'] });

export const BankAccount = BankUser.nest('accounts', 'BankAccount', {
  expose: ['id', 'type', 'balance', 'openedOn', 'notes'],
});
BankAccount.nest('metadata', 'BankAccountMetadata', { expose: ['currency', 'branch'] });

export const BankCard = BankAccount.nest('cards', 'BankCard', { expose: ['id', 'type', 'limit'] });
BankCard.nest('controls', 'BankCardControls', { expose: ['frozen', 'online', 'international'] });
