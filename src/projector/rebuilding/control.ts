import { FORMAT, KEYED_ROWS_FORMAT } from '../../consistency/format.js';
import { areKeyedAlike, keyedFieldsOf, type KeyedFields } from '../../rows/keyed-fields.js';
import { shapeChanges, shapeOf } from '../../domain/projection-shape.js';
import type { AnyReadModel } from '../../model/read-model.js';
import type { Control, Generation } from '../../rows/generation.js';

type Draft = Omit<Control, 'sequence'>;
type Code = Omit<Generation, 'generation'>;
type Definition = Pick<Generation, 'version' | 'shape'>;

/** What a control records of a generation that this code begins. */
export function codeOf(model: AnyReadModel, epoch: number): Code {
  const fields = keyedFieldsOf(model);
  return { version: model.version, epoch, shape: shapeOf(model), keyed: { ready: fields, wanted: fields } };
}

/** Whether this code may write to the generation. */
export function isBuiltBy(generation: Generation | null, { version, shape }: Definition): boolean {
  return generation?.version === version && shapeChanges(generation.shape, shape).length === 0;
}

/** How the code differs from the generations of its own version. It is empty if there are none, or one of them fits. */
export function unversionedChanges(control: Control | undefined, { version, shape }: Definition): string[] {
  const changes = [control?.live, control?.next].flatMap((generation) =>
    generation?.version === version ? [shapeChanges(generation.shape, shape)] : [],
  );
  return changes.some(({ length }) => length === 0) ? [] : (changes.at(-1) ?? []);
}

/**
 * A build that knows only format 1 would write rows with no sort keys. Given the generations that such a build could
 * write to, this raises the format if one of them has keys, which stops that build.
 */
function withFormatFor(control: Draft, ...generations: (Generation | null)[]): Draft {
  const hasKeys = generations.some((generation) => Object.keys(generation?.keyed?.wanted ?? {}).length > 0);
  return hasKeys ? { ...control, format: KEYED_ROWS_FORMAT } : control;
}

/** The first generation is live at once: until it has caught up, responses say so with an `asOf` of null. */
export function firstControl(code: Code): Draft {
  const live = { ...code, generation: 1 };
  return withFormatFor({ format: FORMAT, live, next: null, retired: [], generations: 1, frozenUntil: 0 }, live);
}

function retire(control: Draft, generation: Generation | null, now: number): Control['retired'] {
  return generation ? [...control.retired, { generation: generation.generation, at: now }] : control.retired;
}

/** Begins a generation, unless this code is building one already. One that other code had begun is given up. */
export function beginRebuild(control: Control | undefined, code: Code, now: number): Draft {
  if (!control) return firstControl(code);
  if (isBuiltBy(control.next, code) && control.next?.epoch === code.epoch) return control;
  const generation = control.generations + 1;
  const retired = retire(control, control.next, now);
  const begun = { ...control, next: { ...code, generation }, generations: generation, retired, frozenUntil: 0 };
  // Older builds leave a higher version alone, so they can go on serving until the switch.
  return code.version > control.live.version ? begun : withFormatFor(begun, begun.next);
}

/**
 * Only a higher version rebuilds, so old and new code do not undo each other. In development there is no other code, and
 * a changed shape is enough.
 */
export function needsRebuild({ live, next }: Control, code: Code, development: boolean): boolean {
  if (code.version > Math.max(live.version, next?.version ?? 0)) return true;
  const newest = next ?? live;
  return development && newest.version === code.version && shapeChanges(newest.shape, code.shape).length > 0;
}

/** Records what a generation of this code's does not say yet: its shape, its `row`, or the sort keys that it should have. */
function adopt(generation: Generation, code: Code): Generation {
  if (!code.shape || !code.keyed || !isBuiltBy(generation, code)) return generation;
  const { wanted } = code.keyed;
  const shape = generation.shape && (generation.shape.row || !code.shape.row) ? generation.shape : code.shape;
  if (shape === generation.shape && generation.keyed && areKeyedAlike(generation.keyed.wanted, wanted))
    return generation;
  return { ...generation, shape, keyed: { ready: generation.keyed?.ready ?? {}, wanted } };
}

/** What starting this code asks for. */
export function deploy(control: Control | undefined, code: Code, now: number, development = false): Draft {
  if (!control || needsRebuild(control, code, development)) return beginRebuild(control, code, now);
  const [live, next] = [adopt(control.live, code), control.next && adopt(control.next, code)];
  if (live === control.live && next === control.next) return control;
  return withFormatFor({ ...control, live, next }, live, next);
}

/** Has lists read by these keys, unless the generation or the keys that it wants have changed since they were filled in. */
export function finishKeys(control: Control, generation: number, filled: KeyedFields): Draft {
  const { live } = control;
  if (live.generation !== generation || !areKeyedAlike(live.keyed!.wanted, filled)) return control;
  return { ...control, live: { ...live, keyed: { ready: filled, wanted: filled } } };
}

export function switchToNext(control: Control, now: number): Draft {
  const retired = retire(control, control.live, now);
  return withFormatFor({ ...control, live: control.next!, next: null, retired, frozenUntil: 0 }, control.next);
}
