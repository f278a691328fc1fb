import type { GraphQLField, GraphQLNamedType, GraphQLObjectType, GraphQLSchema } from 'graphql';
import { getMetadataStorage } from 'type-graphql';

type Storage = ReturnType<typeof getMetadataStorage>;
type Handler = Storage['queries'][number];
type Field = Pick<GraphQLField<unknown, unknown>, 'name' | 'extensions'>;

export type Class = Handler['target'];

/** A property or method behind a field, with every class that may declare or override it. */
export interface Member {
  readonly classes: readonly Class[];
  readonly key: string;
}

/** The class, and those that it extends. */
function ancestry(target: unknown): Class[] {
  return typeof target === 'function' && target.prototype ? [target, ...ancestry(Object.getPrototypeOf(target))] : [];
}

/**
 * Finds the classes that type-graphql built a schema from. The schema itself does not say, and type-graphql's metadata
 * holds every class in the process, where two schemas may each have a type of the same name. So this starts from the
 * schema's root fields and follows their types.
 */
export class SchemaClasses {
  /** The resolvers, types, inputs and arguments that the schema uses, and all that they extend or implement. */
  readonly all = new Set<Class>();
  private readonly storage = getMetadataStorage();
  private readonly followed = new Set<unknown>();
  private readonly handlersOf: Map<GraphQLNamedType | null | undefined, readonly Handler[]>;

  /** `mark` names an extension of root fields, whose value tells apart methods that declare the same field name. */
  constructor(
    schema: GraphQLSchema,
    private readonly mark: string,
  ) {
    this.handlersOf = new Map([
      [schema.getQueryType(), this.storage.queries],
      [schema.getMutationType(), this.storage.mutations],
      [schema.getSubscriptionType(), this.storage.subscriptions],
    ]);
    for (const root of this.handlersOf.keys()) {
      for (const field of Object.values<Field>((root as GraphQLObjectType | undefined)?.getFields() ?? {})) {
        for (const handler of this.handlers(root!, field)) this.followMethod(handler, handler.getReturnType());
      }
    }
  }

  isRoot(type: GraphQLNamedType): boolean {
    return this.handlersOf.has(type);
  }

  behindField(type: GraphQLObjectType, field: Field): Member[] {
    const { fields, objectTypes } = this.storage;
    const named = ({ schemaName }: { schemaName: string }): boolean => schemaName === field.name;
    const classes = this.classesOf(type, objectTypes);
    const methods = this.isRoot(type)
      ? this.handlers(type, field).flatMap(({ target }) => {
          const family = this.family(target);
          return this.handlersOf.get(type)!.filter((handler) => family.includes(handler.target));
        })
      : this.fieldResolvers(classes);
    return [
      ...fields.filter((it) => named(it) && classes.includes(it.target)).map(({ name }) => ({ classes, key: name })),
      ...methods.filter(named).map(({ target, methodName }) => ({ classes: this.family(target), key: methodName })),
    ];
  }

  /** type-graphql names an input's field after its property, whatever its `name` option says. */
  behindInputField(type: GraphQLNamedType, name: string): Member {
    return { classes: this.classesOf(type, this.storage.inputTypes), key: name };
  }

  /** The method's `@Arg` parameters of this name, and the properties that give it in its `@Args` classes. */
  behindArgument(method: Member, name: string): (Member & { readonly index?: number })[] {
    return this.parameters(method).flatMap((parameter) => {
      if (parameter.kind === 'arg') {
        return parameter.name === name
          ? [{ classes: [parameter.target], key: method.key, index: parameter.index }]
          : [];
      }
      const classes = ancestry(parameter.getType());
      return this.storage.fields
        .filter(({ target, schemaName }) => schemaName === name && classes.includes(target))
        .map((field) => ({ classes, key: field.name }));
    });
  }

  /** Whether the class itself makes this member a field, or this parameter an argument, in any schema. */
  declares(target: Class, key: string, index?: number): boolean {
    const { fields, fieldResolvers, queries, mutations, subscriptions } = this.storage;
    if (index !== undefined) {
      return this.parameters({ classes: [target], key }).some((it) => it.kind === 'arg' && it.index === index);
    }
    const methods = [...fieldResolvers, ...queries, ...mutations, ...subscriptions];
    return (
      fields.some((field) => field.target === target && field.name === key) ||
      methods.some((method) => method.target === target && method.methodName === key)
    );
  }

  private handlers(root: GraphQLNamedType, { name, extensions }: Field): Handler[] {
    const mark = extensions[this.mark];
    if (!mark) return [];
    return this.handlersOf.get(root)!.filter((it) => it.schemaName === name && it.extensions?.[this.mark] === mark);
  }

  private parameters({ classes, key }: Member): Extract<Storage['params'][number], { kind: 'arg' | 'args' }>[] {
    return this.storage.params
      .filter(({ target, methodName }) => methodName === key && classes.includes(target))
      .flatMap((parameter) => (parameter.kind === 'custom' ? (parameter.options.arg ?? []) : parameter))
      .filter((parameter) => parameter.kind === 'arg' || parameter.kind === 'args');
  }

  private fieldResolvers(classes: readonly Class[]): Storage['fieldResolvers'] {
    return this.storage.fieldResolvers.filter(
      ({ kind, getObjectType }) => kind === 'external' && getObjectType && classes.includes(getObjectType()),
    );
  }

  /** A resolver class passes its methods to its subclasses, so they count as well as its ancestors. */
  private family(resolver: Class): Class[] {
    const heirs = this.storage.resolverClasses.filter(({ target }) => ancestry(target).includes(resolver));
    return [resolver, ...heirs.map(({ target }) => target)].flatMap(ancestry);
  }

  /** The class, and all that it extends or implements at any remove. */
  private lineage(type: unknown): Class[] {
    const { objectTypes, interfaceTypes } = this.storage;
    const classes = ancestry(type);
    const definitions = [...objectTypes, ...interfaceTypes].filter(({ target }) => classes.includes(target));
    const interfaces = definitions.flatMap(({ interfaceClasses = [] }) => interfaceClasses);
    return [...classes, ...interfaces.flatMap((implemented) => this.lineage(implemented))];
  }

  private classesOf(type: GraphQLNamedType, definitions: readonly { name: string; target: Class }[]): Class[] {
    const named = definitions.filter(({ name }) => name === type.name);
    const used = named.filter(({ target }) => this.followed.has(target));
    return (used.length > 0 ? used : named).flatMap(({ target }) => this.lineage(target));
  }

  private followMethod({ target, methodName }: { target: Class; methodName: string }, returned: unknown): void {
    const classes = this.family(target);
    for (const resolver of classes) this.all.add(resolver);
    for (const parameter of this.parameters({ classes, key: methodName })) this.followType(parameter.getType());
    this.followType(returned);
  }

  private followType(type: unknown): void {
    if (this.followed.has(type)) return;
    this.followed.add(type);
    const { fields, objectTypes, unions } = this.storage;
    const classes = this.lineage(type);
    for (const found of classes) this.all.add(found);
    for (const { target, name, getType } of fields) {
      if (classes.includes(target)) this.followMethod({ target, methodName: name }, getType());
    }
    for (const resolver of this.fieldResolvers(classes)) this.followMethod(resolver, resolver.getType?.());
    for (const { target, interfaceClasses } of objectTypes) {
      if (interfaceClasses?.includes(type as Class)) this.followType(target);
    }
    for (const member of unions.find(({ symbol }) => symbol === type)?.getClassTypes() ?? []) this.followType(member);
  }
}
