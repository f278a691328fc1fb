import {
  Access,
  identifier,
  inputType,
  mutation,
  objectType,
  payloadType,
  ReceiptType,
  resolversFor,
  row,
  Send,
  type Context,
  type Receipt,
} from 'tidemark';
import { Arg, Ctx, Field, Mutation, ObjectType, Resolver } from 'type-graphql';
import { policyCoverage } from './coverage.js';
import { accepted, verdict, verdictsIn, type Verdict } from './endorse.js';
import { endorsement, policy } from './policy.js';

const BROKERS = { roles: ['broker'] };

const PolicyCoverage = objectType('PolicyCoverage', policyCoverage, { expose: ['lines'] });
const payload = payloadType('PolicyPayload', { rows: { coverage: PolicyCoverage } });

export const policyResolvers = resolversFor(PolicyCoverage, {
  access: BROKERS,
  query: { policyCoverage: row({ id: 'policyId' }) },
  mutation: {
    issuePolicy: mutation(policy.commands.issuePolicy, { id: 'policyId', input: true, payload }),
    lapseCoverage: mutation(policy.commands.lapseCoverage, { id: 'policyId', expectedVersion: true, payload }),
  },
  subscription: { policyCoverageUpdated: row({ id: 'policyId' }) },
});

const EndorsementInput = inputType('EndorsementInput', endorsement.extend({ policyId: identifier() }));
const LineVerdict = objectType('LineVerdict', verdict, { expose: ['lineId', 'valid', 'field', 'reason'] });

@ObjectType({ description: 'All lines are stored or none. receipt is null when any line is not valid.' })
class EndorsementPayload {
  policyId!: string;
  @Field(() => ReceiptType, { nullable: true }) receipt!: Receipt | null;
  @Field(() => [LineVerdict]) lines!: Verdict[];

  @Field(() => PolicyCoverage, { nullable: true })
  coverage(@Ctx() { read }: Context): Promise<InstanceType<typeof PolicyCoverage> | null> {
    return read.row(policyCoverage, this.policyId);
  }
}

/** Written by hand, since it answers a refusal with data and not with an error. */
@Resolver()
export class Endorsements {
  /** A command is stored only if all its lines are valid, and a repeat has the same lines, so it gets the same verdicts. */
  @Access(BROKERS)
  @Mutation(() => EndorsementPayload)
  submitPolicyEndorsement(
    @Arg('input', () => EndorsementInput) { policyId, ...batch }: InstanceType<typeof EndorsementInput>,
    @Send({ expectedVersion: true }) send: Send,
  ): Promise<Omit<EndorsementPayload, 'coverage'>> {
    return send(policy.commands.submitEndorsement(policyId, batch)).then(
      ({ receipt }) => ({ policyId, receipt, lines: batch.lines.map(({ lineId }) => accepted(lineId)) }),
      (error: unknown) => ({ policyId, receipt: null, lines: verdictsIn(error) }),
    );
  }
}
