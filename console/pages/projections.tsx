import { useQuery } from '@apollo/client/react';
import type { ReactNode } from 'react';
import { client } from '../client.js';
import { count, instant } from '../format.js';
import {
  ProjectionsDocument,
  RebuildDocument,
  ReconcileDocument,
  type ProjectionsQuery,
} from '../operations.generated.js';
import { Action, useOutcome, type Report } from '../parts/action.js';
import { Facts, LagBadge, Table } from '../parts/display.js';
import { Empty, Loaded, POLL } from '../parts/loaded.js';
import { href } from '../route.js';

type Projection = ProjectionsQuery['status']['projections'][number];

function Rebuilding({ generation, done, total, blockedBy }: NonNullable<Projection['rebuild']>): ReactNode {
  return (
    <div className="rebuild">
      <label>
        Building generation {generation}
        {total > 0 ? `: ${count(done)} of ${count(total)}` : '…'}
        <progress value={total > 0 ? done : undefined} max={total || 1} />
      </label>
      {blockedBy !== null && (
        <p className="notice bad">
          The switch waits for {blockedBy}, which only the new generation has parked. See the{' '}
          <a href={href('dead-letters')}>dead letters</a>.
        </p>
      )}
    </div>
  );
}

function Card({ projection, report }: { projection: Projection; report: Report }): ReactNode {
  const { name, findings, drift, rebuild } = projection;
  const options = { refetchQueries: [ProjectionsDocument], awaitRefetchQueries: true };

  const reconcile = (repair: boolean) => async (): Promise<Parameters<Report>[0]> => {
    const { data } = await client.mutate({
      ...options,
      mutation: ReconcileDocument,
      variables: { projection: name, repair },
    });
    const result = data!.reconcile;
    return {
      text: `${name}: ${count(result.rows)} rows checked, ${count(result.repaired)} repaired, ${count(result.drift)} drifted.`,
      failed: result.drift > 0,
    };
  };
  const startRebuild = async (): Promise<Parameters<Report>[0]> => {
    await client.mutate({ ...options, mutation: RebuildDocument, variables: { projection: name } });
    return { text: `The rebuild of ${name} has begun.`, failed: false };
  };

  return (
    <li className="card" aria-label={name}>
      <header>
        <h2>{name}</h2>
        <LagBadge lagMs={projection.lagMs} />
        <div className="actions end">
          <Action label="Check" run={reconcile(false)} report={report} />
          {drift > 0 && (
            <Action
              label="Repair"
              question={`Rewrite the drifted rows of ${name} from the log?`}
              run={reconcile(true)}
              report={report}
            />
          )}
          <Action
            label="Rebuild"
            question={`Rebuild ${name}? A new generation is built, and replaces the present rows once it has caught up. Reads go on meanwhile.`}
            disabled={rebuild !== null}
            run={startRebuild}
            report={report}
          />
        </div>
      </header>
      <Facts>
        {{
          Version: count(projection.version),
          Generation: count(projection.generation),
          'Events to go': count(projection.lagEvents),
          Parked: projection.parked > 0 ? <a href={href('dead-letters')}>{count(projection.parked)}</a> : 0,
          Drifted: count(drift),
          'As of': instant(projection.asOf),
          'Last full check': instant(projection.reconciledAt),
        }}
      </Facts>
      {rebuild && <Rebuilding {...rebuild} />}
      {findings.length > 0 && (
        <Table head={['Row', 'Finding', 'Fields that differ']}>
          {findings.map(({ row, kind, fields }) => (
            <tr key={row}>
              <td>
                <code>{row}</code>
              </td>
              <td>{kind}</td>
              <td>
                <code>{fields.join(', ')}</code>
              </td>
            </tr>
          ))}
        </Table>
      )}
      {drift > findings.length && <p className="quiet">And {count(drift - findings.length)} more.</p>}
    </li>
  );
}

export function Projections(): ReactNode {
  const query = useQuery(ProjectionsDocument, { ...POLL, pollInterval: 1000 });
  const [outcome, report] = useOutcome();
  return (
    <>
      {outcome}
      <Loaded query={query}>
        {({ status: { projections } }) =>
          projections.length === 0 ? (
            <Empty>These modules have no projections.</Empty>
          ) : (
            <ul className="stack">
              {projections.map((projection) => (
                <Card key={projection.name} {...{ projection, report }} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </>
  );
}
