import * as fc from 'fast-check';
import { getNamedType, isAbstractType, isCompositeType, isUnionType, type GraphQLCompositeType } from 'graphql';
import { zoo } from './zoo.js';

/** Each variable's declaration, then values that fit it (undefined is absent), then values that do not. */
const VARIABLES: Record<string, [string, unknown[], unknown[]]> = {
  yes: ['Boolean!', [true, false], [null, undefined, 'true']],
  maybe: ['Boolean = true', [true, false, true, false, undefined, null], [1]],
  grams: ['Int = 1', [5, undefined, null], [1.5, '5', 2 ** 31]],
  times: ['Int', [4, undefined, null], [[]]],
  name: ['String!', ['reed'], [null, 3]],
  tag: ['Tag', ['t', undefined, null], [3]],
  diet: ['Diet', ['PLANTS', undefined, null], ['FISH', 0]],
  meal: [
    'Meal = { grams: 9 }',
    [{ grams: 1 }, { grams: 1, times: null, sides: { grams: 2, tag: 't' } }, undefined, null],
    [{}, { grams: 1, salt: 1 }, []],
  ],
  by: ['Pick', [{ name: 'reed' }, { age: 3 }, undefined], [{}, { name: 'reed', age: 3 }, { name: null }]],
  sizes: ['[Int!]', [[1, 2], 3, [], undefined, null], [[null], ['x']]],
};

const ARGUMENTS = {
  count: ['1', '$grams'],
  tag: ['"t"', '$tag', 'null'],
  diet: ['PLANTS', '$diet'],
  meal: ['$meal', '{ grams: $grams, times: $times }', '{ grams: 1, sides: [{ grams: $grams, tag: $tag }] }'],
  by: ['$by', '{ age: 3 }', '{ name: $name }'],
  sizes: ['$sizes', '4', '[1, $grams]'],
};

const ALIASES = ['__proto__', 'constructor', 'then', 'toJSON', 'length', 'a', 'b'];
const MISTAKES = ['yeti', 'echo(count: "one")', 'echo(by: { name: "reed", age: 3 })', 'echo(tag: 3)', 'pen', '{'];

const rarely = <Value>(usual: fc.Arbitrary<Value>, rare: fc.Arbitrary<Value>, odds: number) =>
  fc.oneof({ arbitrary: usual, weight: odds }, { arbitrary: rare, weight: 1 });

const directive = rarely(
  fc.constant(''),
  fc.constantFrom(
    '@skip(if: $yes)',
    '@include(if: $yes)',
    '@include(if: $maybe)',
    '@skip(if: true)',
    '@skip(if: $maybe) @include(if: true)',
  ),
  6,
);

const echo = fc
  .tuple(
    fc.nat(9999),
    fc.record(Object.fromEntries(Object.entries(ARGUMENTS).map(([name, all]) => [name, fc.constantFrom(...all)])), {
      requiredKeys: [],
    }),
  )
  .map(([alias, args]) => {
    const given = Object.entries(args).map(([name, value]) => `${name}: ${value}`);
    return `echo${alias}: echo${given.length > 0 ? `(${given})` : ''}`;
  });

const selections = new Map<string, fc.Arbitrary<string>>();
const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(' '));

function fieldsOf(type: GraphQLCompositeType, depth: number): fc.Arbitrary<string>[] {
  return Object.values(isUnionType(type) ? {} : type.getFields()).flatMap(({ name, type: wrapped }) => {
    if (name === 'echo') return joined(echo, directive);
    const head = rarely(fc.constant(name), fc.constantFrom(...ALIASES.map((alias) => `${alias}: ${name}`)), 10);
    const inner = getNamedType(wrapped);
    if (!isCompositeType(inner)) return joined(head, directive);
    return depth > 0 ? joined(head, directive, selectionOf(inner, depth - 1)) : [];
  });
}

function selectionOf(type: GraphQLCompositeType, depth: number): fc.Arbitrary<string> {
  const key = `${type} ${depth}`;
  if (!selections.has(key)) {
    const fragments = (isAbstractType(type) ? zoo.getPossibleTypes(type) : []).map((member) =>
      joined(fc.constant(`... on ${member}`), directive, selectionOf(member, depth)),
    );
    const spreads = ['Otter', 'Heron', 'Animal', 'Find'].includes(type.name)
      ? [joined(fc.constant('...Basics'), directive)]
      : [];
    const one = fc.oneof(fc.constant('__typename'), ...fieldsOf(type, depth), ...fragments, ...spreads);
    selections.set(
      key,
      fc.array(one, { minLength: 1, maxLength: 4 }).map((all) => `{ ${all.join(' ')} }`),
    );
  }
  return selections.get(key)!;
}

function documentOf([kind, selection]: [string, string]): string {
  const used = Object.entries(VARIABLES).filter(([name]) => selection.includes(`$${name}`));
  const declared = used.length > 0 ? `(${used.map(([name, [type]]) => `$${name}: ${type}`)})` : '';
  const fragment = selection.includes('...Basics') ? 'fragment Basics on Animal { name age friend { name } }' : '';
  return `${kind} Visit${declared} ${selection} ${fragment}`;
}

/** Mostly valid documents. */
export const documents = rarely(
  fc.oneof(
    fc.tuple(fc.constant('query'), selectionOf(zoo.getQueryType()!, 3)),
    fc.tuple(fc.constant('mutation'), selectionOf(zoo.getMutationType()!, 3)),
  ),
  fc.tuple(fc.constant('query'), fc.constantFrom(...MISTAKES.map((mistake) => `{ open ${mistake} }`))),
  25,
).map(documentOf);

export const subscriptions = fc
  .tuple(
    fc.constant('subscription'),
    selectionOf(zoo.getType('Find') as GraphQLCompositeType, 2).map((inner) => `{ finds ${inner} }`),
  )
  .map(documentOf);

/** Mostly valid variables, as JSON would bring them. */
export const variables = fc
  .record(
    Object.fromEntries(
      Object.entries(VARIABLES).map(([name, [, fit, unfit]]) => [
        name,
        rarely(fc.constantFrom(...fit), fc.constantFrom(...unfit), 30),
      ]),
    ),
  )
  .map((values): Record<string, unknown> => JSON.parse(JSON.stringify(values)));
