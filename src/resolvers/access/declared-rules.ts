import { isInputObjectType, isObjectType, type GraphQLField, type GraphQLSchema } from 'graphql';
import { Extensions, getMetadataStorage } from 'type-graphql';
import type { Actor } from '../../model/actor.js';
import { SetupError } from '../../errors.js';
import type { AccessRule } from './access-rule.js';
import type { Input } from './guarded-input.js';
import { SchemaClasses, type Class, type Member } from './schema-classes.js';

// type-graphql drops a field's extensions when a class declares an interface's field again, inherits an input's field
// or overrides a method, and keeps only one of two. So rules are read from the classes, and never from the built
// schema.

const EXTENSION = 'access';

/** One use of `@Access`. */
interface Declaration {
  readonly rule: AccessRule;
  readonly target: Class;
  readonly key: string;
  /** Set for a rule on a parameter. */
  readonly index: number | undefined;
}

export type Field = GraphQLField<unknown, { actor: Actor }>;

/** The rules of every field and input of a schema, apart from `'public'`. */
export interface SchemaRules {
  readonly fields: ReadonlyMap<Field, readonly AccessRule[]>;
  readonly inputs: ReadonlyMap<Input, readonly AccessRule[]>;
}

export function placeOf({ target, key, index }: Omit<Declaration, 'rule'>): string {
  return `${index === undefined ? '' : `parameter ${index + 1} of `}${target.name}.${key}`;
}

export function declareRule(declaration: Declaration): void {
  // In a function, since type-graphql would merge an object into the field's other extensions.
  Extensions({ [EXTENSION]: () => declaration })(declaration.target.prototype as object, declaration.key);
}

function refuseAuthorized(classes: SchemaClasses): void {
  const { authorizedFields, authorizedResolver } = getMetadataStorage();
  const found = [...authorizedFields, ...authorizedResolver].find(({ target }) => classes.all.has(target));
  if (!found) return;
  const place = 'fieldName' in found ? `${found.target.name}.${String(found.fieldName)}` : found.target.name;
  throw new SetupError(`${place} has @Authorized, which Tidemark does not enforce. Use @Access in its place.`);
}

/** Throws for a root field that has no rule, and for a rule that would guard nothing. */
export function declaredRules(schema: GraphQLSchema): SchemaRules {
  const classes = new SchemaClasses(schema, EXTENSION);
  refuseAuthorized(classes);
  const declarations = getMetadataStorage().fieldExtensions.flatMap(({ extensions }) => {
    const declared: unknown = extensions[EXTENSION];
    return typeof declared === 'function' ? (declared as () => Declaration)() : [];
  });
  const unused = new Set(declarations.filter(({ target }) => classes.all.has(target)));

  function rulesOn(members: readonly (Member & { index?: number })[]): AccessRule[] {
    const found = declarations.filter(({ target, key, index }) =>
      members.some((member) => member.key === key && member.index === index && member.classes.includes(target)),
    );
    for (const declaration of found) unused.delete(declaration);
    return found.map(({ rule }) => rule);
  }
  const strict = (rules: AccessRule[]): AccessRule[] => [...new Set(rules)].filter((rule) => rule !== 'public');

  const fields = new Map<Field, AccessRule[]>();
  const inputs = new Map<Input, AccessRule[]>();
  for (const type of Object.values(schema.getTypeMap())) {
    for (const field of isInputObjectType(type) ? Object.values(type.getFields()) : []) {
      inputs.set(field, strict(rulesOn([classes.behindInputField(type, field.name)])));
    }
    if (!isObjectType(type)) continue;
    for (const field of Object.values<Field>(type.getFields())) {
      const members = classes.behindField(type, field);
      const rules = rulesOn(members);
      if (rules.length === 0 && classes.isRoot(type)) {
        throw new SetupError(
          `${type.name}.${field.name} has no access rule. Add one, such as access: 'signed-in' in resolversFor, or @Access('signed-in') on a method.`,
        );
      }
      fields.set(field, strict(rules));
      for (const argument of field.args) {
        inputs.set(argument, strict(rulesOn(members.flatMap((it) => classes.behindArgument(it, argument.name)))));
      }
    }
  }

  const stray = [...unused].find(({ target, key, index }) => !classes.declares(target, key, index));
  if (stray) {
    const expected = stray.index === undefined ? 'a field' : 'an @Arg';
    throw new SetupError(`The @Access of ${placeOf(stray)} would guard nothing, since that is not ${expected}.`);
  }
  return { fields, inputs };
}
