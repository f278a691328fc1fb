import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, expect, jest, test } from '@jest/globals';
import { exportJWK, generateKeyPair, SignJWT, type JWTPayload } from 'jose';
import { readJwtSettings } from '../../src/app/settings.js';
import { authenticator } from '../../src/gateway/authenticate.js';

const JWT_SECRET = 'k'.repeat(32);
const JWKS_URL = 'https://keys.example/jwks';
const NOW = 1_800_000_000;

const bearer = async (claims: JWTPayload, alg = 'HS256', key: any = Buffer.from(JWT_SECRET)): Promise<string> =>
  `Bearer ${await new SignJWT({ sub: 'ann', ...claims }).setProtectedHeader({ alg }).sign(key)}`;

afterEach(() => void jest.useRealTimers());

test('a secret needs 32 bytes, and its refusal does not show it', () => {
  expect(() => readJwtSettings({ JWT_SECRET: JWT_SECRET.slice(1) })).toThrow(
    /^Some settings are missing or wrong:\n {2}JWT_SECRET: expected at least 32 bytes. Make one with `openssl rand -hex 32`$/,
  );
  expect(readJwtSettings({ JWT_SECRET: 'é'.repeat(16) }).secret).toHaveLength(16);
});

test.each([{}, { JWT_ISSUER: 'us' }, { JWT_AUDIENCE: 'ferries' }, { JWT_ISSUER: 'us', JWT_AUDIENCE: ' ' }])(
  'JWKS_URL with only %j is refused',
  (others) => {
    expect(() => readJwtSettings({ JWKS_URL, ...others })).toThrow('Set JWT_ISSUER and JWT_AUDIENCE with JWKS_URL.');
  },
);

test('a token with no expiry is refused', async () => {
  const authenticate = authenticator(readJwtSettings({ JWT_SECRET }));
  await expect(authenticate(await bearer({}))).rejects.toThrow('The token has no "exp" claim.');
});

test('clocks may differ by five seconds, whether or not the token has been seen before', async () => {
  jest.useFakeTimers({ now: NOW * 1000, doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
  const fresh = () => authenticator(readJwtSettings({ JWT_SECRET }));
  const seasoned = fresh();
  const token = await bearer({ nbf: NOW + 5, exp: NOW + 60 });
  expect((await seasoned(token)).expiresAt).toBe((NOW + 65) * 1000);
  await expect(seasoned(await bearer({ nbf: NOW + 6, exp: NOW + 60 }))).rejects.toThrow('"nbf"');

  jest.setSystemTime((NOW + 65) * 1000 - 1);
  for (const authenticate of [fresh(), seasoned]) expect((await authenticate(token)).actor.sub).toBe('ann');
  jest.setSystemTime((NOW + 65) * 1000);
  for (const authenticate of [fresh(), seasoned]) await expect(authenticate(token)).rejects.toThrow('"exp"');
});

test.each(['EdDSA', 'Ed25519'])(
  'an Ed25519 key verifies tokens whose alg is %s, for our audience only',
  async (alg) => {
    const { publicKey, privateKey } = await generateKeyPair('Ed25519');
    const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
    const server = createServer((_, response) => response.end(keys));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    try {
      const JWKS_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
      const authenticate = authenticator(readJwtSettings({ JWKS_URL, JWT_ISSUER: 'us', JWT_AUDIENCE: 'ferries' }));
      const meantFor = (aud: string) => bearer({ iss: 'us', aud, exp: Date.now() / 1000 + 600 }, alg, privateKey);
      expect((await authenticate(await meantFor('ferries'))).actor.sub).toBe('ann');
      await expect(authenticate(await meantFor('buses'))).rejects.toThrow('"aud"');
    } finally {
      server.close().closeAllConnections();
    }
  },
);
