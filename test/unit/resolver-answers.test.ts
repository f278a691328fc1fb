import 'reflect-metadata';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { GraphQLError, GraphQLScalarType } from 'graphql';
import { Arg, createUnionType, Directive, Field, InputType, Int, ObjectType, Query, Resolver } from 'type-graphql';
import { buildTypeSchema } from '../../src/resolvers/build-schema.js';
import { rejected } from '../../src/errors.js';
import { bareGateway, type BareGateway } from '../support/bare-gateway.js';

const Json = new GraphQLScalarType({ name: 'Json' });

@ObjectType()
class Fern {
  @Field(() => Int, { nullable: true }) fronds!: number;
  @Field(() => String, { name: 'latinName', nullable: true }) latin!: string;
}

@ObjectType()
class Moss {
  @Field(() => Boolean) damp!: boolean;
}

const Plant = createUnionType({
  name: 'Plant',
  types: () => [Fern, Moss] as const,
  resolveType(value) {
    if ('fronds' in value) return Fern;
    throw rejected('UNKNOWN_PLANT', 'Nobody knows this plant.');
  },
});

@InputType()
class Watering {
  @Field(() => Int) litres!: number;
}

@Directive('@oneOf')
@InputType()
class Bed {
  @Field(() => Int, { nullable: true }) number?: number;
  @Field(() => String, { nullable: true }) name?: string;
}

@Resolver()
class Greenhouse {
  @Query(() => Plant, { nullable: true })
  plant(@Arg('known', () => Boolean) known: boolean): object {
    return known ? { fronds: Promise.resolve(7), latin: 'Osmunda' } : {};
  }

  @Query(() => Fern)
  fern(): object {
    return { fronds: Promise.resolve(7), latin: 'Osmunda' };
  }

  @Query(() => String, { nullable: true })
  water(@Arg('with', () => Watering) { litres }: Watering): string {
    return `${litres} litres`;
  }

  @Query(() => String)
  bed(@Arg('by', () => Bed) by: Bed): string {
    return JSON.stringify(by);
  }

  @Query(() => Int)
  label(@Arg('notes', () => Json, { defaultValue: { lines: [] } }) notes: { lines: string[] }): number {
    return notes.lines.push('watered');
  }

  @Query(() => Json, { nullable: true })
  seeds(): bigint {
    return 10n ** 20n;
  }

  @Query(() => String, { nullable: true })
  weigh(): string {
    throw rejected('TOO_HEAVY', 'It is too heavy.', { grams: 10n });
  }

  @Query(() => String, { nullable: true })
  gate(@Arg('shut', () => Boolean) shut: boolean): string {
    if (!shut) return 'open';
    throw new GraphQLError('Shut.', { extensions: { http: { headers: new Map([['x-gate', 'shut']]) } } });
  }
}

let gateway: BareGateway;

beforeAll(async () => void (gateway = await bareGateway(buildTypeSchema([Greenhouse]))));
afterAll(() => gateway.stop());

const failed = (code: string, data: unknown, status = 200) => ({ status, data, codes: [code] });
const gave = (data: unknown) => ({ status: 200, data, codes: undefined });

test.each([
  [
    'a union with a type resolver',
    '{ plant(known: true) { __typename } }',
    {},
    gave({ plant: { __typename: 'Fern' } }),
  ],
  ['a type resolver that throws', '{ plant(known: false) { __typename } }', {}, failed('REJECTED', { plant: null })],
  ['a property that is a promise', '{ fern { fronds } }', {}, gave({ fern: { fronds: 7 } })],
  ['a field that the schema renames', '{ fern { latinName } }', {}, gave({ fern: { latinName: 'Osmunda' } })],
  [
    'null for a variable with a default, in a required input field',
    'query ($litres: Int = 1) { water(with: { litres: $litres }) }',
    { litres: null },
    failed('INTERNAL_SERVER_ERROR', { water: null }),
  ],
  [
    'two fields of a @oneOf input',
    'query ($by: Bed!) { bed(by: $by) }',
    { by: { number: 1, name: 'north' } },
    failed('BAD_USER_INPUT', undefined, 400),
  ],
  ['a default value that its resolver changes', '{ label }', {}, gave({ label: 1 })],
  ['a scalar that is not JSON', '{ seeds }', {}, failed('INTERNAL_SERVER_ERROR', { seeds: null })],
  ['an error whose details are not JSON', '{ weigh }', {}, failed('INTERNAL_SERVER_ERROR', { weigh: null })],
])('%s is answered in the same way each time', async (_, query, variables, expected) => {
  for (let run = 0; run < 4; run++) {
    const { status, body } = await gateway.post({ query, variables });
    expect({ status, data: body.data, codes: body.errors?.map(({ extensions }: any) => extensions.code) }).toEqual(
      expected,
    );
  }
});

test('a header that one answer’s error sets is not sent with later answers', async () => {
  const query = 'query ($shut: Boolean!) { gate(shut: $shut) }';
  const header = async (shut: boolean) => (await gateway.post({ query, variables: { shut } })).headers.get('x-gate');
  expect([await header(true), await header(false), await header(false)]).toEqual(['shut', null, null]);
});
