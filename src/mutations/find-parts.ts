import { batched } from '../mongo/batcher.js';
import { BY_CORRELATION } from '../outbox/log-document.js';
import type { Log, StoredCommit } from '../outbox/log.js';
import type { PartCommit } from './request.js';

export type FindParts = (wanted: {
  correlationId: string;
  partOf: string;
}) => Promise<(StoredCommit & { stream: string })[]>;

/** Finds one request's commits on all of a log's streams. They share a correlation id, which has an index. */
export function partFinder(log: Log): FindParts {
  return batched(async (wanted: Parameters<FindParts>[0][]) => {
    const filter = {
      'commits.correlationId': { $in: wanted.map(({ correlationId }) => correlationId) },
      'commits.part.request': { $in: wanted.map(({ partOf }) => partOf) },
    };
    const documents = await (await log.open()).documents.find(filter, { hint: BY_CORRELATION }).toArray();
    const stored = documents.flatMap(({ stream, epoch, first, commits }) =>
      commits.map((commit: PartCommit) => {
        first += commit.events.length;
        return { stream, epoch, commit, first: first - commit.events.length };
      }),
    );
    const byRequest = Map.groupBy(stored, ({ commit }) => commit.part?.request);
    return wanted.map(({ partOf }) => byRequest.get(partOf) ?? []);
  });
}
