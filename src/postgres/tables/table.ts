import { SetupError } from '../../errors.js';
import type { Column } from './columns.js';
import type { PostgresSource } from './source.js';

export type Columns = Readonly<Record<string, Column>>;

type CamelCase<Name> = Name extends `${infer Head}_${infer Tail}` ? `${Head}${Capitalize<CamelCase<Tail>>}` : Name;

/** A table's row as a document holds it: `opened_on` becomes `openedOn`. */
export type FieldsOf<Declared extends Columns> = {
  readonly [Name in keyof Declared & string as CamelCase<Name>]: Declared[Name] extends Column<infer Value>
    ? Value
    : never;
};

export interface Field {
  /** In PostgreSQL. */
  readonly column: string;
  /** In documents. */
  readonly name: string;
  readonly type: Column;
}

export interface Table<Declared extends Columns = Columns> {
  readonly source: PostgresSource;
  readonly schema: string;
  readonly name: string;
  /** `<schema>.<name>`. */
  readonly fullName: string;
  readonly columns: Declared;
  readonly fields: readonly Field[];
  readonly key: readonly Field[];
}

export type ColumnNames<Declared> = (keyof Declared & string) | readonly (keyof Declared & string)[];

/** These names also go into topics and into the connector's lists of patterns. */
function checkIdentifier(name: string): void {
  if (!/^[A-Za-z]\w{0,62}$/.test(name)) {
    throw new SetupError(
      `Expected a name of letters, digits and underscores, starting with a letter; got ${JSON.stringify(name)}.`,
    );
  }
}

export function fieldsNamed(table: Pick<Table, 'fullName' | 'fields'>, names: string | readonly string[]): Field[] {
  return [names].flat().map((name) => {
    const field = table.fields.find(({ column }) => column === name);
    if (!field) throw new SetupError(`The table ${table.fullName} does not declare the column ${name}. Add it.`);
    return field;
  });
}

export function defineTable<Declared extends Columns>(
  source: PostgresSource,
  name: string,
  options: {
    /** `public` if omitted. */
    readonly schema?: string;
    /** The table's primary key. */
    readonly key: NoInfer<ColumnNames<Declared>>;
    /** No other column leaves the database. */
    readonly columns: Declared;
  },
): Table<Declared> {
  const { schema = 'public', columns } = options;
  [schema, name, ...Object.keys(columns)].forEach(checkIdentifier);
  const fullName = `${schema}.${name}`;
  const fields = Object.entries(columns).map(([column, type]) => {
    return { column, type, name: column.replace(/_+(.?)/g, (_, letter: string) => letter.toUpperCase()) };
  });
  if (new Set(fields.map((field) => field.name)).size < fields.length) {
    throw new SetupError(`Two columns of ${fullName} give the same field name. Declare one of them.`);
  }
  const key = fieldsNamed({ fullName, fields }, options.key);
  if (key.length === 0) throw new SetupError(`Expected the table ${fullName} to have a key.`);
  return { source, schema, name, fullName, columns, fields, key };
}
