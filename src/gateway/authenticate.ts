import { createRemoteJWKSet, errors, jwtVerify, SignJWT, type JWTPayload, type JWTVerifyGetKey } from 'jose';
import { LRUCache } from '../data/lru-cache.js';
import { anonymous, type Actor } from '../model/actor.js';
import { TidemarkError } from '../errors.js';

/** How long a verified JWT is cached, where the keys come from a JWKS and so can be rotated. */
const VERIFIED_MS = 60_000;
/** How far the clock of whoever signs JWTs may differ from ours. */
const CLOCK_TOLERANCE_SECONDS = 5;
const PUBLIC_KEY_ALGORITHMS = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
];

export interface JwtSettings {
  readonly secret: string | undefined;
  readonly jwksUrl: string | undefined;
  readonly issuer: string | undefined;
  readonly audience: string | undefined;
}

export interface Caller {
  readonly actor: Actor;
  /** The first millisecond at which the JWT is refused, including the clock tolerance. */
  readonly expiresAt: number;
}

/** Takes the value of `Authorization`. It throws for a JWT that is given and not valid. */
export type Authenticate = (authorization: string | undefined) => Caller | Promise<Caller>;

function unauthenticated(message: string): TidemarkError {
  return new TidemarkError('UNAUTHENTICATED', message);
}

function callerOf({ sub, roles = [], exp }: JWTPayload): Caller {
  if (typeof sub !== 'string' || sub === '') throw unauthenticated('The token has no "sub" claim.');
  if (!Array.isArray(roles) || !roles.every((role) => typeof role === 'string')) {
    throw unauthenticated('Expected the token\'s "roles" claim to be a list of strings.');
  }
  if (!Number.isFinite(exp)) throw unauthenticated('The token has no "exp" claim.');
  const expiresAt = Math.ceil(exp! + CLOCK_TOLERANCE_SECONDS) * 1000;
  return { actor: Object.freeze({ sub, roles: Object.freeze(roles) }), expiresAt };
}

function explain(error: unknown): TidemarkError {
  const keysAreAway =
    !(error instanceof errors.JOSEError) ||
    ['ERR_JWKS_TIMEOUT', 'ERR_JWKS_INVALID', 'ERR_JOSE_GENERIC'].includes(error.code);
  if (!keysAreAway) return unauthenticated(`The token is not valid: ${error.message}.`);
  return new TidemarkError('UNAVAILABLE', 'The keys that verify tokens are out of reach.', {}, { cause: error });
}

/** `withoutJwt` is the actor for a caller who sends no JWT. */
export function authenticator(
  { secret, jwksUrl, issuer, audience }: JwtSettings,
  withoutJwt = anonymous,
): Authenticate {
  const key: JWTVerifyGetKey = jwksUrl ? createRemoteJWKSet(new URL(jwksUrl)) : () => Buffer.from(secret!);
  const algorithms = jwksUrl ? PUBLIC_KEY_ALGORITHMS : ['HS256', 'HS384', 'HS512'];
  const checks = { algorithms, issuer, audience, clockTolerance: CLOCK_TOLERANCE_SECONDS };
  const verified = new LRUCache<string, Caller>({ max: 10_000, ttl: jwksUrl ? VERIFIED_MS : 0 });
  const unidentified = { actor: withoutJwt, expiresAt: Infinity };

  async function verify(authorization: string): Promise<Caller> {
    const jwt = /^Bearer +(\S+) *$/i.exec(authorization)?.[1];
    if (!jwt) throw unauthenticated('Expected the authorization to be "Bearer <token>".');
    const { payload } = await jwtVerify(jwt, key, checks).catch((error: unknown) => {
      throw explain(error);
    });
    const caller = callerOf(payload);
    verified.set(authorization, caller);
    return caller;
  }

  return (authorization) => {
    if (!authorization) return unidentified;
    const caller = verified.get(authorization);
    return caller && caller.expiresAt > Date.now() ? caller : verify(authorization);
  };
}

/** `expiresIn` is a span such as `1h`. */
export function signJwt(
  settings: JwtSettings & { secret: string },
  sub: string,
  roles: readonly string[],
  expiresIn: string,
): Promise<string> {
  return new SignJWT({ sub, roles, iss: settings.issuer, aud: settings.audience })
    .setProtectedHeader({ alg: 'HS256' })
    .setIssuedAt()
    .setExpirationTime(expiresIn)
    .sign(Buffer.from(settings.secret));
}
