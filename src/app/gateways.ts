import { Admission } from '../gateway/admission.js';
import { authenticator, type Authenticate } from '../gateway/authenticate.js';
import { Gateway } from '../gateway/gateway.js';
import type { Transport } from '../gateway/valid-request.js';
import type { OriginPolicy } from '../gateway/origins.js';
import { isKafkaFailure } from '../kafka/client.js';
import { hasRole } from '../model/actor.js';
import { SetupError, TidemarkError } from '../errors.js';
import { isMongoFailure } from '../mongo/failures.js';
import type { LiveRows } from '../queries/live-rows.js';
import { AdminContext, RequestContext } from './context.js';
import type { Engine } from './engine.js';
import { adminSchema, appSchema } from './schema.js';

const MAX_ADMIN_REQUESTS = 100;

/** The admin gateway is for operators, so all other callers together get one caller's share of it. */
class AdminAdmission extends Admission {
  override callerOf(transport: Transport): string {
    return hasRole(transport.actor) ? super.callerOf(transport) : 'not an operator';
  }
}

/** How callers are authenticated, and which origins they may come from. */
export interface AuthPolicy {
  readonly authenticate: Authenticate;
  readonly origins: OriginPolicy;
  readonly development: boolean;
}

export function authPolicyOf({ settings }: Engine, development: boolean): AuthPolicy {
  if (!settings.jwt.secret && !settings.jwt.jwksUrl) {
    throw new SetupError('Tokens cannot be verified without a key. Set JWT_SECRET or JWKS_URL.');
  }
  return {
    authenticate: authenticator(settings.jwt, development ? { sub: 'developer', roles: ['admin'] } : undefined),
    origins: { allowed: settings.corsOrigins, loopbackOnly: development },
    development,
  };
}

export function explainOutage(cause: unknown): TidemarkError | undefined {
  const server = isMongoFailure(cause) ? 'The database' : isKafkaFailure(cause) ? 'Kafka' : undefined;
  return server && new TidemarkError('UNAVAILABLE', `${server} is out of reach. Try again.`, {}, { cause });
}

export function createGateways(
  engine: Engine,
  rows: LiveRows,
  { authenticate, origins, development }: AuthPolicy,
  admission: Admission,
): Gateway[] {
  const { modules, logger, config, meters } = engine;
  const errors = { explain: explainOutage, expose: development, logger, onError: meters.onError };
  const shared = { authenticate, origins, errors, onOperation: meters.onOperation };
  return [
    new Gateway({
      ...shared,
      path: '/graphql',
      admission,
      plugins: config.plugins,
      extendContext: config.context,
      schema: appSchema(modules),
      examples: modules.flatMap(({ examples }) => examples),
      createContext: (actor, options) => new RequestContext(rows, engine, actor, options),
    }),
    new Gateway({
      ...shared,
      path: '/admin/graphql',
      // A separate admission, so that operators get in while the main gateway is full.
      admission: new AdminAdmission({ ...engine.settings.admission, requests: MAX_ADMIN_REQUESTS }),
      schema: adminSchema(),
      examples: [
        {
          name: 'Status',
          query:
            '{\n  status {\n    projections { name lagMs lagEvents parked drift }\n    outboxes { module backlog }\n  }\n}',
        },
      ],
      createContext: (actor, options) => new AdminContext(engine, rows, engine, actor, options),
    }),
  ];
}
