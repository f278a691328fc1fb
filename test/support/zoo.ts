import { createHash } from 'node:crypto';
import {
  buildSchema,
  getNullableType,
  GraphQLError,
  isAbstractType,
  isListType,
  isObjectType,
  responsePathAsArray,
  valueFromASTUntyped,
  type GraphQLObjectType,
  type GraphQLOutputType,
  type GraphQLResolveInfo,
  type GraphQLScalarType,
  type GraphQLUnionType,
} from 'graphql';

const ECHO = `echo(count: Int! = 2, tag: Tag, diet: Diet = MEAT, meal: Meal, by: Pick, sizes: [Int!] = [1]): String`;
const ANIMAL = `name: String! age: Int tag: Tag diet: Diet friend: Animal ${ECHO}`;
const ROOT = `
  animal: Animal  mascot: Animal!  animals: [Animal!]  finds: [Find]!  find: Find  pen: Pen  pens: [[Pen]!]
  open: Boolean  ${ECHO}`;

/** A schema whose every value, and the way in which it arrives or fails, follows from the context's `key` and its path. */
export const zoo = buildSchema(`
  scalar Tag
  enum Diet { MEAT PLANTS }
  input Meal { grams: Int!  times: Int = 3  tag: Tag  sides: [Meal!] }
  input Pick @oneOf { name: String  age: Int }
  interface Animal { ${ANIMAL} }
  type Otter implements Animal { ${ANIMAL} dives: [Int!]! pen: Pen! }
  type Heron implements Animal { ${ANIMAL} span: Float nests: [Pen] }
  type Pen { id: ID! tags: [Tag] residents: [Animal]! star: Find next: Pen ${ECHO} }
  union Find = Otter | Heron | Pen
  type Query { ${ROOT} }
  type Mutation { ${ROOT} }
  type Subscription { ${ROOT} }
`);

function roll(seed: string, sides: number): number {
  return createHash('md5').update(seed).digest().readUInt32BE() % sides;
}

function pick<Item>(seed: string, items: readonly Item[]): Item {
  return items[roll(seed, items.length)]!;
}

async function later(seed: string, give: () => unknown): Promise<unknown> {
  for (let ticks = roll(`${seed} ticks`, 6); ticks > 0; ticks--) await undefined;
  return give();
}

function raise(seed: string): never {
  throw pick(`${seed} thrown`, [
    new Error(seed),
    new GraphQLError(seed, { extensions: { code: 'SHUT' } }),
    null,
    undefined,
    'text',
    7,
    { message: 'plain' },
  ]);
}

const LEAVES: Record<string, unknown[]> = {
  String: ['reed', 'é "\n', 4, true],
  ID: ['p1', 9],
  Int: [0, -3, '12'],
  Float: [1.5, 2],
  Boolean: [true, false, 0],
  Diet: ['MEAT', 'PLANTS'],
  Tag: ['a', 'b', 'c', 'd', 'e', 'f', 'nested', 'blank', 'torn'],
};

function valueOf(seed: string, given: GraphQLOutputType): unknown {
  const oddity = roll(`${seed} oddity`, 60);
  if (oddity < 6) return [null, undefined, new Error(seed), 'stray', NaN, {}][oddity];
  const type = getNullableType(given);
  if (isListType(type)) {
    const length = roll(`${seed} length`, 4);
    const items = Array.from({ length }, (_, index) => {
      const item = `${seed}[${index}]`;
      return roll(`${item} late`, 3) === 0 ? later(item, () => orFail(item, type.ofType)) : valueOf(item, type.ofType);
    });
    return pick(`${seed} kind`, [items, items, new Set(items)]);
  }
  if (isAbstractType(type)) return objectOf(seed, pick(`${seed} type`, zoo.getPossibleTypes(type)));
  return isObjectType(type) ? objectOf(seed, type) : pick(`${seed} leaf`, LEAVES[type.name]!);
}

function orFail(seed: string, type: GraphQLOutputType): unknown {
  return roll(`${seed} fails`, 14) === 0 ? raise(seed) : valueOf(seed, type);
}

/** A property is a value, a promise, or a method that gives either; and its getter may throw. */
function objectOf(seed: string, type: GraphQLObjectType): object {
  const object = { kind: type.name, seed };
  for (const field of Object.values(type.getFields())) {
    const own = `${seed}.${field.name}`;
    const now = () => orFail(own, field.type);
    const soon = () => later(own, now);
    Object.defineProperty(object, field.name, {
      get: pick(`${own} way`, [now, now, now, soon, () => now, () => soon]),
    });
  }
  return object;
}

function echo(_source: unknown, args: object, _context: unknown, info: GraphQLResolveInfo): string {
  const { path, fieldName, fieldNodes, parentType, returnType, variableValues, operation, fragments } = info;
  const types = `${parentType}.${fieldName}: ${returnType}`;
  return JSON.stringify([
    args,
    path,
    types,
    fieldNodes.length,
    variableValues,
    operation.operation,
    Object.keys(fragments),
  ]);
}

const roots = [zoo.getQueryType()!, zoo.getMutationType()!, zoo.getSubscriptionType()!];

for (const type of Object.values(zoo.getTypeMap()).filter(isObjectType)) {
  for (const field of Object.values(type.getFields())) {
    if (field.name === 'echo') field.resolve = echo;
    else if (roots.includes(type)) {
      field.resolve = (_source, _args, context, { path }) => {
        // What came before shows in each value, so mutations that ran out of turn would give others.
        const seed = `${context.key} ${responsePathAsArray(path)} ${(context.turn ??= 0)}`;
        const give = () => (context.turn++, orFail(seed, field.type));
        return roll(`${seed} late`, 2) ? later(seed, give) : give();
      };
    }
  }
}

for (const field of Object.values(zoo.getSubscriptionType()!.getFields())) {
  field.subscribe = async function* () {
    yield* [1, 2, 3, 4];
  };
}

(zoo.getType('Find') as GraphQLUnionType).resolveType = ({ kind, seed = '' }) => {
  const name = () =>
    [() => raise(seed), () => 'Query', () => 'Diet', () => 'Yeti', () => 5][roll(`${seed} name`, 40)]?.() ?? kind;
  return roll(`${seed} named late`, 2) ? later(seed, name) : name();
};

// `Animal` has no type resolver, so these decide.
(zoo.getType('Otter') as GraphQLObjectType).isTypeOf = ({ kind }) => kind === 'Otter';
(zoo.getType('Heron') as GraphQLObjectType).isTypeOf = async ({ kind }) => kind === 'Heron';

function parseTag(value: unknown): object {
  if (typeof value !== 'string') throw new Error('A tag is text.');
  return { parsed: value };
}

Object.assign(zoo.getType('Tag') as GraphQLScalarType, {
  serialize(value: unknown) {
    if (value === 'torn') throw new GraphQLError('The tag is torn.', { extensions: { code: 'TORN' } });
    return value === 'blank' ? null : value === 'nested' ? { on: [value] } : `#${value}`;
  },
  parseValue: parseTag,
  parseLiteral: (node) => parseTag(valueFromASTUntyped(node)),
} satisfies Partial<GraphQLScalarType>);
