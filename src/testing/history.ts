import { encodeEvent } from '../domain/decide.js';
import type { Events, EventSchemas, NewEvent, RawEvent } from '../model/events.js';
import { streamName } from '../model/names.js';
import { declaredBy } from './declared-by.js';

/** The time of every event and command for which a test gives none. */
export const TEST_TIME = '2030-01-01T00:00:00.000Z';

/** An event in today's shape, or with a `dataversion` one exactly as it was stored, which is then upcast. */
export type GivenEvent<Schemas extends EventSchemas = EventSchemas> = { readonly time?: string } & (
  | (NewEvent<Schemas> & { readonly dataversion?: undefined })
  | { readonly type: keyof Schemas & string; readonly data: unknown; readonly dataversion: number }
);

/** One stream's events, as the log would give them. */
export function stream<Schemas extends EventSchemas>(
  source: Events<Schemas>,
  streamId: string,
  events: readonly NoInfer<GivenEvent<Schemas>>[],
): RawEvent[] {
  return (events as readonly GivenEvent[]).map(({ time = TEST_TIME, ...event }, index) => {
    const { type, dataversion, data } =
      event.dataversion === undefined ? encodeEvent(source, event) : { ...event, data: JSON.stringify(event.data) };
    const version = index + 1;
    const id = `${streamName(source.name, streamId)}@1.${version}`;
    const metadata = { id, aggregate: source.name, streamId, version, epoch: 1, time, actor: null };
    const raw = {
      ...metadata,
      correlationId: id,
      causationId: id,
      type,
      dataversion,
      data: JSON.parse(data) as unknown,
    };
    declaredBy.set(raw, source);
    return raw;
  });
}
