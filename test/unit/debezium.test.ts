import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { column, defineSource, defineTable, defineTableProjection, many, sqlCommand } from 'tidemark/postgres';
import { z } from 'zod';
import { assembler, rootNodeId } from '../../src/postgres/documents/assemble.js';
import { connectorConfig, widened } from '../../src/postgres/capture/connector-config.js';
import { foldNode, nodeId, type StoredNode } from '../../src/postgres/documents/node.js';
import { advance } from '../../src/postgres/capture/position.js';
import { readRecord } from '../../src/postgres/capture/read-record.js';

interface Recorded {
  step: string;
  table: 'shelf' | 'item';
  key: string | null;
  value: string | null;
}

/** Made by test/fixtures/record-debezium.ts, which has the SQL of each step. */
const recording: Record<string, { config: Record<string, string>; records: Recorded[] }> = JSON.parse(
  gunzipSync(readFileSync(new URL('../fixtures/debezium.json.gz', import.meta.url))).toString(),
);

const { bigint, date, json, numeric, text, timestamp, timestamptz } = column;
const source = defineSource({ name: 'store' });
const tables = {
  shelf: defineTable(source, 'shelf', { key: 'id', columns: { id: text(), name: text() } }),
  item: defineTable(source, 'item', {
    key: 'id',
    columns: {
      id: bigint(),
      shelf_id: text(),
      price: numeric(2).nullable(),
      weight: numeric().nullable(),
      made: date().nullable(),
      seen: timestamp().nullable(),
      seen_ms: timestamp(3).nullable(),
      sold: timestamptz().nullable(),
      tags: json().nullable(),
      notes: text().nullable(),
    },
  }),
};
const nest = { items: many(tables.item, 'shelf_id') };
const shelves = defineTableProjection({ name: 'shelves', version: 1, root: tables.shelf, nest });
const BIG = '9007199254740993';

function existing(config: Record<string, string>) {
  return defineSource({ name: 'store', existing: { 'topic.prefix': 'store', ...config } }).existing!;
}

describe.each(Object.keys(recording))('the recorded connector (%s)', (name) => {
  const { config, records } = recording[name]!;
  const { format } = existing(config);
  const through = (step: string) => records.slice(0, records.findLastIndex((record) => record.step === step) + 1);

  function changesIn({ table, key, value }: Recorded) {
    const bytes = (text: string | null) => (text === null ? null : Buffer.from(text));
    const record = {
      topic: table,
      partition: 0,
      offset: 0,
      timestamp: 0,
      headers: {},
      key: bytes(key),
      value: bytes(value),
    };
    return readRecord(record, { format, tables: [tables[table]], messagePrefix: undefined });
  }

  function play(played: readonly Recorded[]) {
    const nodes = new Map<string, StoredNode>();
    const toLookUp = new Set<string>();
    for (const change of played.flatMap(changesIn).filter((change) => change.kind === 'row')) {
      const place = [...shelves.places.values()].find(({ table }) => table === change.table)!;
      const _id = nodeId(place, change.key);
      const { node, unknown } = foldNode(place, nodes.get(_id) ?? { _id, writes: 0, position: {} }, [change]);
      nodes.set(_id, node);
      if (unknown) toLookUp.add(_id);
    }
    const shelf = (id: string): any => assembler(shelves.root, [...nodes.values()])(rootNodeId(shelves.root, id)!);
    return { nodes, toLookUp, shelf, ids: (id: string) => shelf(id).items.map((item: any) => item.id) };
  }

  test('a snapshot gives the rows that were there', () => {
    expect(play(through('snapshot')).shelf('s1')).toEqual({ id: 's1', name: 'First', items: [] });
  });

  test('numbers and times are decoded exactly, by their declared types', () => {
    expect(play(through('types')).shelf('s1').items).toEqual([
      {
        id: BIG,
        shelfId: 's1',
        price: '19.99',
        weight: '-0.125',
        made: '2024-02-29',
        seen: '1969-12-31T23:59:59.999999Z',
        seenMs: '2024-02-29T10:30:00.120000Z',
        sold: '2024-02-29T05:00:00.123456Z',
        tags: { a: [1] },
        notes: '12345678901234567890',
      },
    ]);
  });

  test('a child that arrives before its parent shows once the parent has', () => {
    expect(play(through('child')).shelf('s2')).toBeNull();
    expect(play(through('parent')).ids('s2')).toEqual(['1']);
  });

  test("a child that arrives after its parent's delete revives nothing", () => {
    expect(play(through('late child')).shelf('s2')).toBeNull();
  });

  test('a column with a default reads null when it is set to NULL', () => {
    expect(play(through('parent')).shelf('s2').items[0].price).toBe('5.00');
    expect(play(through('null')).shelf('s2').items[0].price).toBeNull();
  });

  test('the placeholder never replaces a large value', () => {
    expect(through('null').at(-1)!.value).toContain('__debezium_unavailable_value');
    expect(play(through('null')).shelf('s2').items[0].notes).toBe('long '.repeat(500));
    expect(play(through('new key with a large value')).toLookUp).toContain('items/["11"]');
  });

  test('a row leaves its parent on a new foreign key, a new primary key and a delete', () => {
    const moved = play(through('move'));
    expect([moved.ids('s1'), moved.ids('s2')]).toEqual([['1', BIG], []]);
    expect(moved.nodes.get('items/["1"]')!.left).toEqual(['/["s2"]']);
    expect(play(through('new key')).ids('s2')).toEqual(['3', '10']);
    expect(play(through('delete')).ids('s2')).toEqual(['10']);
  });

  test('LSNs that go backwards between transactions lose nothing', () => {
    const overlap = records.filter(({ step }) => step === 'overlap').flatMap(changesIn);
    const [first, second] = overlap.map((change: any) => change.stamp.lsn);
    expect(second).toBeLessThan(first);
    expect(play(through('overlap')).ids('s2')).toEqual(['2', '3']);
  });

  test('no record that is sent again changes a row, deleted ones included', () => {
    const sent = through('late child');
    for (const again of sent) expect(play([...sent, again]).nodes).toEqual(play(sent).nodes);
  });

  test('TRUNCATE removes every older row, or the configuration gets a warning', () => {
    const [truncate] = records.filter(({ step }) => step === 'truncate').flatMap(changesIn);
    expect(existing(config).warnings.join().includes('TRUNCATE')).toBe(truncate === undefined);
    if (truncate?.kind !== 'truncate') return;
    const node = play(records).nodes.get(`items/["${BIG}"]`)!;
    expect(foldNode(shelves.places.get('items')!, node, [], truncate.lsn).node.json).toBeUndefined();
  });
});

describe('a row that was read from PostgreSQL', () => {
  const read = advance({}, { kind: 'read', lsn: 100, snapshot: '4294967306:4294967310:4294967306' })!;

  test('drops the changes that the query saw, and takes those of transactions that were open', () => {
    const takes = (lsn: number, txId: number) => advance(read, { kind: 'log', lsn, txId }) !== undefined;
    expect([takes(90, 11), takes(90, 10), takes(90, 14), takes(100, 9)]).toEqual([false, true, true, true]);
  });

  test('is not overwritten by an older snapshot, nor overwrites a change that the query missed', () => {
    expect(advance(read, { kind: 'snapshot', lsn: 99 })).toBeUndefined();
    expect(advance({ lsn: 90, txId: 10 }, { kind: 'read', lsn: 100, snapshot: '10:14:10' })).toBeUndefined();
  });
});

test('an insert that waited for a delete follows it, although its LSN is lower', () => {
  expect(advance({ lsn: 120, txId: 1 }, { kind: 'log', lsn: 110, txId: 2, lastCommit: 130 })).toMatchObject({
    lsn: 110,
  });
});

describe("a connector's configuration", () => {
  const { config } = recording.flattened!;

  test.each([
    ['transforms.unwrap.delete.tombstone.handling.mode', 'drop'],
    ['skipped.operations', 'd'],
    ['value.converter.replace.null.with.default', 'true'],
    ['transforms.unwrap.replace.null.with.default', 'true'],
    ['decimal.handling.mode', 'double'],
    ['value.converter', 'io.confluent.connect.avro.AvroConverter'],
  ])('is refused, with the setting named, for %s=%s', (setting, value) => {
    expect(() => existing({ ...config, [setting]: value })).toThrow(setting);
  });

  test('is refused for database.server.name, with its new name', () => {
    expect(() => defineSource({ name: 'old', existing: { 'database.server.name': 'old' } })).toThrow(
      'database.server.name has been topic.prefix since Debezium 2',
    );
  });

  test('is derived from the declared tables, and only widens while other code runs', () => {
    const derived = connectorConfig(source, [tables.shelf], 'postgres://ann:p%40ss@db/shop', 'My-app_');
    expect(derived).toMatchObject({
      'database.password': 'p@ss',
      'database.dbname': 'shop',
      'slot.name': 'my_app_tidemark_store',
      'topic.prefix': 'my_app_tidemark_store',
      'column.include.list': 'public\\.shelf\\.id,public\\.shelf\\.name',
      'transforms.route.replacement': 'My-app_store-changes',
    });
    expect(widened(derived, { 'table.include.list': 'public\\.item' })['table.include.list']).toBe(
      'public\\.item,public\\.shelf',
    );
  });
});

test('a mistake in a declaration is refused, with its fix', () => {
  const define = (nest: any) => () => defineTableProjection({ name: 'p', version: 1, root: tables.shelf, nest });
  expect(define({ items: many(tables.item, 'id') })).toThrow('nested by (text), the key of public.shelf; got (bigint)');
  expect(define({ name: nest.items })).toThrow('cannot be nested as "name"');
  expect(() => many(tables.item, 'shelf' as any)).toThrow('does not declare the column shelf');
  const theirs = defineSource({ name: 'theirs', existing: { 'topic.prefix': 't', ...recording.plain!.config } });
  expect(() => sqlCommand(theirs, { name: 'c', input: z.object({}), run: async () => {} })).toThrow(
    'needs a connector',
  );
});
