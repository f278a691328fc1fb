import { badInput, type RowOf } from 'tidemark';
import { Arg, FieldResolver, Resolver, Root } from 'type-graphql';
import { Workshop } from './resolvers.js';
import type { workshops } from './workshops.js';

@Resolver(() => Workshop)
export class LocalTime {
  @FieldResolver(() => String, { description: 'When it starts, on the clocks of a time zone such as Europe/Dublin.' })
  localTime(@Root() { startsAt }: RowOf<typeof workshops>, @Arg('timeZone', () => String) timeZone: string): string {
    try {
      return new Date(startsAt).toLocaleString('en-GB', { timeZone });
    } catch {
      throw badInput('timeZone', 'expected the name of a time zone');
    }
  }
}
