import { Arg, Ctx, Field, Int, ObjectType, Query, Resolver } from 'type-graphql';
import { Access } from '../resolvers/access/access.js';
import { DateTime } from '../resolvers/scalars.js';
import { streamName } from '../model/names.js';
import { BY_CORRELATION, eventsOfCommit, type LogDocument } from '../outbox/log-document.js';
import { FIRST_GENERATION } from '../rows/generation.js';
import { toRow } from '../rows/documents.js';
import { RowStore } from '../rows/row-store.js';
import { EventReport } from './reports.js';
import { ADMIN, pageSize } from './resolvers.js';
import type { System } from './system.js';

const ROWS_SHOWN = 10;

@ObjectType('TracedCommand', { description: 'A stored command, with its events or its refusal.' })
class TracedCommand {
  @Field(() => String) module!: string;
  @Field(() => String) stream!: string;
  @Field(() => DateTime) time!: Date;
  @Field(() => String, { nullable: true }) actor!: string | null;
  @Field(() => String) causationId!: string;
  @Field(() => [EventReport]) events!: EventReport[];
  @Field(() => String, { nullable: true }) refusal!: string | null;
}

@ObjectType('RowOfStream')
class RowOfStream {
  @Field(() => String) projection!: string;
  @Field(() => String) id!: string;
  @Field(() => String, { description: 'JSON; null for a removed row.' }) row!: string;
}

@ObjectType('ModuleInfo')
class ModuleReport {
  @Field(() => String) name!: string;
  @Field(() => [String]) aggregates!: string[];
}

function commandsIn(
  module: string,
  { stream, epoch, first, commits }: LogDocument,
  correlationId: string,
): TracedCommand[] {
  let next = first;
  return commits.flatMap((commit) => {
    const events = eventsOfCommit(stream, epoch, next, commit);
    next += events.length;
    const { time, actor, causationId, refusal } = commit;
    return commit.correlationId === correlationId
      ? { module, stream, time, actor, causationId, events, refusal: refusal?.message ?? null }
      : [];
  });
}

async function trace({ logs }: System, correlationId: string, limit: number): Promise<TracedCommand[]> {
  const found = [...logs].map(async ([module, log]) => {
    const documents = (await log.open()).documents.find(
      { 'commits.correlationId': correlationId },
      { hint: BY_CORRELATION, limit },
    );
    return (await documents.toArray()).flatMap((document) => commandsIn(module, document, correlationId));
  });
  return (await Promise.all(found))
    .flat()
    .sort((a, b) => a.time.getTime() - b.time.getTime())
    .slice(0, limit);
}

async function rowsOfStream({ builders, board }: System, aggregate: string, id: string): Promise<RowOfStream[]> {
  const stream = streamName(aggregate, id);
  const found = builders
    .filter(({ aggregates }) => aggregates.includes(aggregate))
    .map(async ({ model }) => {
      const store = new RowStore(
        board.database,
        model,
        (await board.readControl(model.name))?.live ?? FIRST_GENERATION,
      );
      const keys = model.gathers ? ((await store.readCheckpoints([stream])).get(stream)?.keys ?? []) : [id];
      const rows = await store.readRows(keys.slice(-ROWS_SHOWN));
      return [...rows.values()].map((document) => ({
        projection: model.name,
        id: document._id,
        row: JSON.stringify(toRow(document)),
      }));
    });
  return (await Promise.all(found)).flat();
}

@Resolver()
export class TraceResolvers {
  @Access(ADMIN)
  @Query(() => [ModuleReport], { description: 'The modules that this process runs.' })
  modules(@Ctx('system') { modules }: System): ModuleReport[] {
    return modules.map(({ name, aggregates }) => ({ name, aggregates: aggregates.map((aggregate) => aggregate.name) }));
  }

  @Access(ADMIN)
  @Query(() => [TracedCommand], { description: 'All that one correlation id caused in these modules, oldest first.' })
  trace(
    @Ctx('system') system: System,
    @Arg('correlationId', () => String) correlationId: string,
    @Arg('first', () => Int, { defaultValue: 200 }) first: number,
  ): Promise<TracedCommand[]> {
    return trace(system, correlationId, pageSize(first));
  }

  @Access(ADMIN)
  @Query(() => [RowOfStream], { description: 'The rows that a stream has most recently touched.' })
  rowsOfStream(
    @Ctx('system') system: System,
    @Arg('aggregate', () => String) aggregate: string,
    @Arg('id', () => String) id: string,
  ): Promise<RowOfStream[]> {
    return rowsOfStream(system, aggregate, id);
  }
}
