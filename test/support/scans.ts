import type { TestApp } from 'tidemark/testing';

/** These hold a few documents whatever the app stores, and are read whole. */
const SMALL = /\.(board|leases|truncations\..*|system\.profile)$/;

/** Has MongoDB note every plan that scans a collection. The function that it returns gives those noted so far. */
export async function watchForScans({ app: { engine } }: TestApp): Promise<() => Promise<string[]>> {
  const databases = [engine.board.database, ...[...engine.logs.values()].map(({ database }) => database)];
  const natives = await Promise.all(databases.map((database) => database.native()));
  for (const native of natives) await native.command({ profile: 1, filter: { planSummary: /COLLSCAN/ } });
  return async () => {
    const scans = [];
    for (const native of natives) {
      scans.push(...(await native.collection('system.profile').find({}, { readConcern: 'local' }).toArray()));
    }
    return scans
      .filter(
        ({ ns, command, originatingCommand = command }) =>
          !SMALL.test(ns) && !originatingCommand.pipeline?.[0]?.$changeStream,
      )
      .map(({ ns, command }) => `${ns} ${JSON.stringify(command.filter ?? command.pipeline ?? command.q)}`);
  };
}
