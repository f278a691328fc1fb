import { command, defineAggregate, defineEvents, defineModule, defineProjection, defineReaction } from 'tidemark';
import { z } from 'zod';
import { collection } from './ledger.js';

/** The ship's events as another module declares them, with only the field that it needs. */
export const narrowly = () => defineEvents('ship', { Sailed: z.object({ fare: z.object({ gross: z.int() }) }) });

/** Newer code has an optional toll within the fare, and one more cargo, at the same dataversion. */
export function harbour({ newer = false, follow = (ship) => ship } = {}) {
  const sailed = z.object({
    fare: z.object({ gross: z.int(), ...(newer && { toll: z.int().optional() }) }),
    cargo: z.enum(newer ? ['tea', 'wool'] : ['tea']).default('tea'),
  });
  const ship = defineAggregate({
    name: 'ship',
    events: { Sailed: sailed },
    initial: () => ({}),
    evolve: {},
    commands: { sail: command(sailed, (_, data) => [{ type: 'Sailed', data }]) },
  });
  const paid = z.object({ net: z.int() });
  const purse = defineAggregate({
    name: 'purse',
    events: { Paid: paid },
    initial: () => ({}),
    evolve: {},
    commands: { pay: command(paid, (_, data) => [{ type: 'Paid', data }]) },
  });

  const netOf = ({ fare }) => fare.gross - (fare.toll ?? 0);
  const listing = (name, from, type, amountOf) =>
    defineProjection({
      name,
      version: 1,
      from,
      initial: () => ({ nets: [] }),
      evolve: { [type]: ({ nets }, data) => ({ nets: [...nets, amountOf(data)] }) },
    });
  const projections = [
    listing('fares', follow(ship), 'Sailed', netOf),
    listing('purses', purse, 'Paid', ({ net }) => net),
  ];
  const paying = defineReaction({
    name: 'paying',
    from: follow(ship),
    on: { Sailed: (data, { send }, { streamId }) => send(purse.commands.pay(streamId, { net: netOf(data) })) },
  });
  const module = defineModule({ name: 'harbour', aggregates: [ship, purse], projections, reactions: [paying] });
  return { ship, purse, fares: projections[0], module };
}

/** The data of a projection's live rows, by id. */
export async function liveRows(app, projection) {
  const { live } = await app.app.engine.board.readControl(projection);
  const rows = await (await collection(app, `rows.${projection}.${live.generation}`)).find().toArray();
  return Object.fromEntries(rows.map(({ _id, data }) => [_id, data]));
}
