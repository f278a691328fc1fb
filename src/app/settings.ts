import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { isProxyRange } from '../gateway/addresses.js';
import type { AdmissionLimits } from '../gateway/admission.js';
import type { JwtSettings } from '../gateway/authenticate.js';
import type { KafkaSettings } from '../kafka/client.js';
import { SetupError } from '../errors.js';
import type { ReconcilerSettings } from '../projector/reconciling/reconciler.js';

const DAY_MS = 24 * 60 * 60 * 1000;
/** One JWT is enough to brute-force a short secret offline. RFC 7518 asks for a key as long as the hash. */
const MIN_SECRET_BYTES = 32;

const list = z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean));
const whole = (min: number, max: number): z.ZodCoercedNumber =>
  z.coerce.number({ error: 'expected a whole number' }).int().min(min).max(max);
const mongoUri = z
  .string({ error: 'expected a mongodb:// address' })
  .regex(/^mongodb(\+srv)?:\/\//, 'expected a mongodb:// address');
const file = z.string().transform((path, context) => {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    context.addIssue(`cannot read the file ${path}`);
    return z.NEVER;
  }
});

const jwt = z.object({
  JWT_SECRET: z
    .string()
    .refine(
      (secret) => Buffer.byteLength(secret) >= MIN_SECRET_BYTES,
      `expected at least ${MIN_SECRET_BYTES} bytes. Make one with \`openssl rand -hex ${MIN_SECRET_BYTES}\``,
    )
    .optional(),
  JWKS_URL: z.url({ protocol: /^https?$/ }).optional(),
  JWT_ISSUER: z.string().optional(),
  JWT_AUDIENCE: z.string().optional(),
});

const environment = jwt.extend({
  PORT: whole(0, 65_535).default(4000),
  HOST: z.string().optional(),
  MONGODB_URI: mongoUri,
  MONGODB_READ_URI: mongoUri.optional(),
  KAFKA_BROKERS: z
    .string({ error: 'expected host:port, with commas between brokers' })
    .pipe(list)
    .pipe(z.array(z.string().regex(/^[^/]+:\d+$/, 'expected host:port')).min(1)),
  KAFKA_TLS: z.stringbool().optional(),
  KAFKA_TLS_CA_FILE: file.optional(),
  KAFKA_TLS_CERT_FILE: file.optional(),
  KAFKA_TLS_KEY_FILE: file.optional(),
  KAFKA_SASL_MECHANISM: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['plain', 'scram-sha-256', 'scram-sha-512']))
    .default('plain'),
  KAFKA_SASL_USERNAME: z.string().optional(),
  KAFKA_SASL_PASSWORD: z.string().optional(),
  KAFKA_PARTITIONS: whole(1, 1000).default(6),
  KAFKA_REPLICATION_FACTOR: whole(1, 10).optional(),
  KAFKA_RETENTION_DAYS: whole(1, 36_500).default(7),
  CORS_ORIGINS: list.pipe(z.array(z.url().transform((url) => new URL(url).origin))).default([]),
  TRUSTED_PROXIES: list
    .refine(
      (ranges) => ranges.every(isProxyRange),
      'expected addresses or ranges such as 10.0.0.0/8, with commas between them',
    )
    .default([]),
  TIDEMARK_NAMESPACE: z
    .string()
    .regex(/^[a-z0-9_-]{1,20}$/i, 'expected at most 20 letters, digits, hyphens and underscores')
    .optional(),
  MONGODB_READ_FROM: z.enum(['primary', 'secondaries']).default('primary'),
  RATE_LIMIT_PER_SECOND: whole(0, 1e9).default(1000),
  MAX_REQUESTS: whole(1, 1e9).default(5000),
  MAX_SUBSCRIPTIONS: whole(0, 1e9).default(50_000),
  MAX_SOCKETS: whole(0, 1e9).default(50_000),
  MAX_OUTBOX_BACKLOG: whole(1, 1e9).default(1_000_000),
  RECONCILE_PERCENT: z.coerce.number().positive().max(100).default(2),
  RECONCILE_REST_MS: whole(10, DAY_MS).default(10_000),
  LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
});

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Settings {
  readonly port: number;
  readonly host: string | undefined;
  readonly writeUri: string;
  readonly readUri: string;
  /** Goes before every database, topic and group. */
  readonly prefix: string;
  readonly kafka: KafkaSettings;
  readonly jwt: JwtSettings;
  readonly corsOrigins: readonly string[];
  readonly readsOnSecondaries: boolean;
  readonly admission: AdmissionLimits;
  readonly maxBacklog: number;
  readonly reconciler: ReconcilerSettings;
  readonly logLevel: string;
}

/** An empty setting counts as one that is not set. The message names each wrong setting and never its value. */
export function parseEnvironment<Schema extends z.ZodType>(schema: Schema, env: Environment): z.output<Schema> {
  const given = Object.entries(env).filter(([, value]) => value?.trim());
  const result = schema.safeParse(Object.fromEntries(given));
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `  ${String(path[0])}: ${message}`);
  throw new SetupError(`Some settings are missing or wrong:\n${problems.join('\n')}`);
}

export function readJwtSettings(env: Environment): JwtSettings {
  const { JWT_SECRET, JWKS_URL, JWT_ISSUER, JWT_AUDIENCE } = parseEnvironment(jwt, env);
  if (JWT_SECRET && JWKS_URL) throw new SetupError('Set JWT_SECRET or JWKS_URL, not both.');
  if (JWKS_URL && !(JWT_ISSUER && JWT_AUDIENCE)) {
    throw new SetupError(
      'Set JWT_ISSUER and JWT_AUDIENCE with JWKS_URL. The same keys may sign tokens that are meant for other apps.',
    );
  }
  return { secret: JWT_SECRET, jwksUrl: JWKS_URL, issuer: JWT_ISSUER, audience: JWT_AUDIENCE };
}

export function readSettings(env: Environment): Settings {
  const values = parseEnvironment(environment, env);
  const { KAFKA_SASL_USERNAME: username, KAFKA_SASL_PASSWORD: password } = values;
  if (!username !== !password)
    throw new SetupError('Set both KAFKA_SASL_USERNAME and KAFKA_SASL_PASSWORD, or neither.');
  const tls = { ca: values.KAFKA_TLS_CA_FILE, cert: values.KAFKA_TLS_CERT_FILE, key: values.KAFKA_TLS_KEY_FILE };
  return {
    port: values.PORT,
    host: values.HOST,
    writeUri: values.MONGODB_URI,
    readUri: values.MONGODB_READ_URI ?? values.MONGODB_URI,
    prefix: values.TIDEMARK_NAMESPACE ? `${values.TIDEMARK_NAMESPACE}_` : '',
    kafka: {
      brokers: values.KAFKA_BROKERS,
      ssl: (values.KAFKA_TLS ?? Object.values(tls).some(Boolean)) ? tls : undefined,
      sasl: username && password ? { mechanism: values.KAFKA_SASL_MECHANISM, username, password } : undefined,
      partitions: values.KAFKA_PARTITIONS,
      replicationFactor: values.KAFKA_REPLICATION_FACTOR,
      retentionMs: values.KAFKA_RETENTION_DAYS * DAY_MS,
    },
    jwt: readJwtSettings(env),
    corsOrigins: values.CORS_ORIGINS,
    readsOnSecondaries: values.MONGODB_READ_FROM === 'secondaries',
    admission: {
      perCaller: values.RATE_LIMIT_PER_SECOND,
      requests: values.MAX_REQUESTS,
      subscriptions: values.MAX_SUBSCRIPTIONS,
      sockets: values.MAX_SOCKETS,
      trustedProxies: values.TRUSTED_PROXIES,
    },
    maxBacklog: values.MAX_OUTBOX_BACKLOG,
    reconciler: { share: values.RECONCILE_PERCENT / 100, restMs: values.RECONCILE_REST_MS },
    logLevel: values.LOG_LEVEL,
  };
}
