import { Arg, Ctx, Int, Mutation, Query, Resolver } from 'type-graphql';
import { Access } from '../resolvers/access/access.js';
import { badInput } from '../errors.js';
import { discard, listDeadLetters, MAX_LISTED, redrive } from './dead-letters.js';
import { startRebuild } from './rebuild.js';
import { reconcile } from './reconcile.js';
import {
  DeadLetterReport,
  OutcomeReport,
  RebuildReport,
  ReconcileReport,
  StatusReport,
  StreamReport,
} from './reports.js';
import { rebuildReport, status } from './status.js';
import { inspectStream } from './stream.js';
import type { System } from './system.js';

export const ADMIN = { roles: ['admin'] };

export function pageSize(first: number): number {
  if (first < 1 || first > MAX_LISTED) throw badInput('first', `expected 1 to ${MAX_LISTED}`);
  return first;
}

@Resolver()
export class AdminResolvers {
  @Access(ADMIN)
  @Query(() => StatusReport)
  status(@Ctx('system') system: System): Promise<StatusReport> {
    return status(system);
  }

  @Access(ADMIN)
  @Query(() => StreamReport, {
    nullable: true,
    description: "A stream's events, and how far behind it each projection is.",
  })
  stream(
    @Ctx('system') system: System,
    @Arg('aggregate', () => String) aggregate: string,
    @Arg('id', () => String) id: string,
    @Arg('first', () => Int, { defaultValue: 100 }) first: number,
    @Arg('after', () => Int, { defaultValue: 0, description: 'A version.' }) after: number,
  ): Promise<StreamReport | null> {
    return inspectStream(system, { aggregate, id, after, first: pageSize(first) });
  }

  @Access(ADMIN)
  @Query(() => [DeadLetterReport])
  deadLetters(
    @Ctx('system') system: System,
    @Arg('first', () => Int, { defaultValue: 100 }) first: number,
    @Arg('after', () => String, { defaultValue: '', description: 'The last id of the page before.' }) after: string,
  ): Promise<DeadLetterReport[]> {
    return listDeadLetters(system, pageSize(first), after);
  }

  @Access(ADMIN)
  @Mutation(() => [OutcomeReport], {
    description: 'Tries these dead letters again, or all of them if no ids are given.',
  })
  redrive(
    @Ctx('system') system: System,
    @Arg('ids', () => [String], { nullable: true }) ids?: string[] | null,
  ): Promise<OutcomeReport[]> {
    return redrive(system, ids ?? undefined);
  }

  @Access(ADMIN)
  @Mutation(() => [OutcomeReport])
  discard(@Ctx('system') system: System, @Arg('ids', () => [String]) ids: string[]): Promise<OutcomeReport[]> {
    return discard(system, ids);
  }

  @Access(ADMIN)
  @Mutation(() => RebuildReport, { nullable: true, description: 'Begins a rebuild, which `status` then follows.' })
  async rebuild(
    @Ctx('system') system: System,
    @Arg('projection', () => String) projection: string,
  ): Promise<RebuildReport | null> {
    await startRebuild(system, projection);
    return rebuildReport(system, projection, system.board.view.control(projection));
  }

  @Access(ADMIN)
  @Mutation(() => ReconcileReport, { description: 'Checks a projection, or all of them, and answers when it is done.' })
  reconcile(
    @Ctx('system') system: System,
    @Arg('repair', () => Boolean, { defaultValue: false }) repair: boolean,
    @Arg('projection', () => String, { nullable: true }) projection?: string | null,
  ): Promise<ReconcileReport> {
    return reconcile(system, { projection: projection ?? undefined, repair });
  }
}
