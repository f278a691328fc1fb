import { Field, Float, Int, ObjectType } from 'type-graphql';
import { DateTime } from '../resolvers/scalars.js';

// What the operations return. The program prints these with --json, and /admin/graphql serves them.
// Counts that may pass 32 bits are Floats.

@ObjectType('Finding', { description: 'A row that disagrees with the log.' })
export class FindingReport {
  @Field(() => String) projection!: string;
  @Field(() => String) row!: string;
  @Field(() => String, { description: 'changed, missing, orphan or audit.' }) kind!: string;
  @Field(() => [String]) fields!: readonly string[];
  @Field(() => Boolean) repaired!: boolean;
}

@ObjectType('Rebuild')
export class RebuildReport {
  @Field(() => Int) generation!: number;
  @Field(() => Int) version!: number;
  @Field(() => Float, { description: 'The entries of the log that have been read.' }) done!: number;
  @Field(() => Float, { description: 'About how many there are.' }) total!: number;
  @Field(() => String, {
    nullable: true,
    description: 'A stream that only the new generation has parked. It holds the switch back.',
  })
  blockedBy!: string | null;
}

@ObjectType('ProjectionStatus')
export class ProjectionReport {
  @Field(() => String) name!: string;
  @Field(() => Int, { nullable: true, description: 'Of the live generation; null until a projector has started.' })
  version!: number | null;
  @Field(() => Int, { nullable: true }) generation!: number | null;
  @Field(() => DateTime, { nullable: true }) asOf!: string | null;
  @Field(() => Float, { nullable: true }) lagMs!: number | null;
  @Field(() => Float, { nullable: true, description: 'In the outbox and in Kafka; null while either is out of reach.' })
  lagEvents!: number | null;
  @Field(() => Int) parked!: number;
  @Field(() => Int, { description: 'Rows with a finding.' }) drift!: number;
  @Field(() => [FindingReport], { description: 'The first few.' }) findings!: FindingReport[];
  @Field(() => DateTime, { nullable: true, description: 'When the reconciler last finished a pass.' })
  reconciledAt!: string | null;
  @Field(() => RebuildReport, { nullable: true }) rebuild!: RebuildReport | null;
}

@ObjectType('OutboxStatus')
export class OutboxReport {
  @Field(() => String) module!: string;
  @Field(() => Float, { nullable: true, description: 'Events not yet in Kafka; null while the log is out of reach.' })
  backlog!: number | null;
}

@ObjectType('Status')
export class StatusReport {
  @Field(() => [ProjectionReport]) projections!: ProjectionReport[];
  @Field(() => [OutboxReport]) outboxes!: OutboxReport[];
  @Field(() => Int, { nullable: true }) deadLetters!: number | null;
}

@ObjectType('Reconciliation')
export class ReconcileReport {
  @Field(() => Float) rows!: number;
  @Field(() => Float, { description: 'Rows that were mended.' }) repaired!: number;
  @Field(() => Float, { description: 'Rows that still disagree with the log.' }) drift!: number;
  @Field(() => Float, { description: 'About how many streams a projection lags too far behind to be judged on.' })
  undecided!: number;
  @Field(() => [FindingReport], { description: 'The first thousand.' }) findings!: FindingReport[];
}

@ObjectType('DeadLetter', { description: 'A parked stream or timer, or a record that a consumer could not use.' })
export class DeadLetterReport {
  @Field(() => String) id!: string;
  @Field(() => String) consumer!: string;
  @Field(() => String, { description: 'stream, record or timer.' }) kind!: string;
  @Field(() => String, { description: "The stream, topic/partition/offset, or the timer's key." }) key!: string;
  @Field(() => Int, { nullable: true, description: 'The event at which the stream has stopped.' }) version!:
    number | null;
  @Field(() => String) cause!: string;
  @Field(() => Int) attempts!: number;
  @Field(() => DateTime) since!: string;
  @Field(() => Boolean, { description: 'True if it will be tried again unaided.' }) retrying!: boolean;
  @Field(() => String, { nullable: true, description: "The start of the record's value or the event's data." })
  payload!: string | null;
}

@ObjectType('DeadLetterOutcome')
export class OutcomeReport {
  @Field(() => String) id!: string;
  @Field(() => String) key!: string;
  @Field(() => String, { description: 'resolved, failed, queued, discarded or refused.' }) outcome!: string;
  @Field(() => String, { nullable: true }) cause!: string | null;
}

@ObjectType('LoggedEvent')
export class EventReport {
  @Field(() => Int) version!: number;
  @Field(() => String) type!: string;
  @Field(() => Int) dataversion!: number;
  @Field(() => DateTime) time!: string;
  @Field(() => String, { nullable: true }) actor!: string | null;
  @Field(() => String) correlationId!: string;
  @Field(() => String) causationId!: string;
  @Field(() => String, { description: 'JSON, as it was stored.' }) data!: string;
}

@ObjectType('StreamInProjection')
export class StreamRowReport {
  @Field(() => String) projection!: string;
  @Field(() => Int, { description: 'How far the stream is folded in.' }) version!: number;
  @Field(() => Int, { description: 'The events between that and the head.' }) behind!: number;
  @Field(() => Boolean) parked!: boolean;
}

@ObjectType('Stream')
export class StreamReport {
  @Field(() => Int) head!: number;
  @Field(() => [EventReport]) events!: EventReport[];
  @Field(() => [StreamRowReport]) projections!: StreamRowReport[];
}
