import { SetupError } from './errors.js';

/** A class inside a library, and what a patch of it relies on. */
export interface PatchTarget<Instance> {
  /** The module that holds it, beginning with the package's name. */
  readonly path: string;
  /** Omitted if the class is the module's only export. */
  readonly exported?: string;
  /** Each with its number of parameters. */
  readonly methods: { readonly [Name in keyof Instance]?: number };
  readonly fields?: readonly (keyof Instance & string)[];
}

/**
 * Returns the prototype to patch, and throws unless the class has the expected shape. A patch relies on a library's
 * internals, so on a version that has changed them it would silently do nothing, and the bug would be back.
 */
export function prototypeToPatch<Instance>(
  load: (path: string) => unknown,
  { path, exported, methods, fields = [] }: PatchTarget<Instance>,
): Instance {
  const differs = (problem: string, cause?: unknown): SetupError =>
    new SetupError(
      `Tidemark patches ${path}, but the installed one ${problem}. ` +
        `Install the version of ${path.split('/')[0]} that Tidemark's package.json names, and remove any override of it.`,
      { cause },
    );
  let found: unknown;
  try {
    found = load(path);
  } catch (error) {
    throw differs('cannot be loaded', error);
  }
  if (exported) found = (found as Record<string, unknown>)[exported];
  if (typeof found !== 'function') throw differs('does not export the class');

  const prototype = found.prototype as Record<string, unknown>;
  for (const [name, parameters] of Object.entries(methods)) {
    const method = prototype[name];
    if (typeof method !== 'function') throw differs(`has no method ${name}`);
    if (method.length !== parameters) throw differs(`takes other parameters in ${name}`);
  }
  // Fields exist only on instances, which need a server, so they are looked for in the class's source.
  const source = String(found);
  const missing = fields.find((name) => !new RegExp(`\\bthis\\.${name}\\s*=[^=]`).test(source));
  if (missing) throw differs(`has no field ${missing}`);
  return prototype as Instance;
}
