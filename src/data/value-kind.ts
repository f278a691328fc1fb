/**
 * `constant`: it cannot change, or stands for itself like the member of an enum, so it is never copied.
 * `opaque`: part of it is out of reach, in private fields or a built-in's slots, so it cannot be copied.
 */
export type ValueKind = 'constant' | 'opaque' | 'object' | 'array' | 'map' | 'set' | 'date' | 'bytes';

/** By name, since under jest the app's built-ins are not the ones that Node's own functions use. */
const BUILT_INS = new Map<string, ValueKind>([
  ['Object', 'object'],
  ['Array', 'array'],
  ['Map', 'map'],
  ['Set', 'set'],
  ['Date', 'date'],
]);

/** `this.#field`, as written or as TypeScript, esbuild, Babel and swc compile it. */
const PRIVATE_FIELD = /\.#[\p{ID_Start}_$]|_(class_?)?private_?(field_?)?(get|set|add|init)/iu;

interface ClassFacts {
  readonly kind: ValueKind;
  /** The values of its static fields. */
  readonly members?: ReadonlySet<unknown>;
}

const classes = new WeakMap<object, ClassFacts>();

function examine(prototype: object): ClassFacts {
  const parent = Object.getPrototypeOf(prototype) as object | null;
  const owner: unknown = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
  if (typeof owner !== 'function') return { kind: factsOf(parent).kind };
  const source = Function.prototype.toString.call(owner);
  if (source.endsWith('{ [native code] }')) return { kind: BUILT_INS.get(owner.name) ?? 'opaque' };
  const statics = Object.values(Object.getOwnPropertyDescriptors(owner)).map(({ value }): unknown => value);
  const isOpen = factsOf(parent).kind === 'object' && !PRIVATE_FIELD.test(source);
  return { kind: isOpen ? 'object' : 'opaque', members: new Set(statics) };
}

function factsOf(prototype: object | null): ClassFacts {
  if (prototype === null || prototype === Object.prototype) return { kind: 'object' };
  if (!classes.has(prototype)) classes.set(prototype, examine(prototype));
  return classes.get(prototype)!;
}

function isFrozenThrough(value: object, within: readonly object[]): boolean {
  if (!Object.isFrozen(value)) return false;
  const isFixed = (part: unknown): boolean =>
    typeof part !== 'function' && (within.includes(part as object) || kindOf(part, [...within, value]) === 'constant');
  return Object.values(value).every(isFixed);
}

/** How a value that a user's function made can be copied. */
export function kindOf(value: unknown, within: readonly object[] = []): ValueKind {
  if (typeof value !== 'object' || value === null) return 'constant';
  const { kind, members } = factsOf(Object.getPrototypeOf(value) as object | null);
  if (kind === 'opaque') return ArrayBuffer.isView(value) && 'slice' in value ? 'bytes' : kind;
  return kind === 'object' && (members?.has(value) || isFrozenThrough(value, within)) ? 'constant' : kind;
}
