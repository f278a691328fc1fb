import { useQuery } from '@apollo/client/react';
import { useEffect, useState, type ReactNode } from 'react';
import { count, duration, sum } from '../format.js';
import { PipelineDocument, type ModulesQuery, type PipelineQuery } from '../operations.generated.js';
import { Badge, LagBadge } from '../parts/display.js';
import { Empty, Loaded, POLL } from '../parts/loaded.js';
import { Plot, PLOT_SAMPLES } from '../parts/plot.js';
import { href } from '../route.js';

interface Sample {
  readonly at: number;
  readonly data: PipelineQuery;
}

type Projection = PipelineQuery['status']['projections'][number];

function groupOf(
  { groups }: PipelineQuery,
  { name, generation }: Projection,
): PipelineQuery['groups'][number]['partitions'] {
  return groups.find((group) => group.name === `projector.${name}.${generation}`)?.partitions ?? [];
}

function written({ topics }: PipelineQuery, topic: string): number {
  return sum(topics.find(({ name }) => name === topic)?.partitions.map(({ high }) => high) ?? []);
}

/** How fast a total rose between one sample and the next, per second. */
function rates(samples: readonly Sample[], total: (data: PipelineQuery) => number): number[] {
  return samples.slice(1).map(({ at, data }, index) => {
    const before = samples[index]!;
    return Math.max(0, total(data) - total(before.data)) / ((at - before.at) / 1000);
  });
}

function Lane({
  projection,
  samples,
  modules,
}: {
  projection: Projection;
  samples: readonly Sample[];
  modules: ModulesQuery['modules'];
}): ReactNode {
  const { data } = samples.at(-1)!;
  const { name, lagMs, lagEvents, parked, drift } = projection;
  const topics = [...new Set(groupOf(data, projection).map(({ topic }) => topic))];
  const feeding = modules.filter(({ aggregates }) =>
    aggregates.some((aggregate) => topics.includes(`${aggregate}-events`)),
  );
  const outboxes = data.status.outboxes.filter(({ module }) => feeding.some((found) => found.name === module));
  // A lag that is not known is left out, since it is not a lag of 0.
  const lags = (lagMs === null ? [] : samples).flatMap(
    (sample) => sample.data.status.projections.find((found) => found.name === name)?.lagMs ?? [],
  );

  return (
    <li className="lane">
      <section className="card" aria-label={`Outbox of ${name}`}>
        <h3>Outbox</h3>
        {outboxes.length === 0 && <p className="quiet">{topics.length > 0 ? 'Fed by a topic' : 'Nothing read yet'}</p>}
        {outboxes.map(({ module, backlog }) => (
          <p key={module}>
            <strong>{module}</strong>
            <br />
            <span className="quiet">{backlog === null ? 'out of reach' : `${count(backlog)} waiting`}</span>
          </p>
        ))}
      </section>
      <section className="card" aria-label={`Topics of ${name}`}>
        <h3>Kafka</h3>
        {topics.map((topic) => (
          <p key={topic}>
            <a href={href('topics', { topic })}>{topic}</a>
          </p>
        ))}
        <Plot
          label="Records a second"
          floor={5}
          format={count}
          values={rates(samples, (at) => sum(topics.map((topic) => written(at, topic))))}
        />
      </section>
      <section className="card" aria-label={`Projection ${name}`}>
        <h3>Projection</h3>
        <p className="actions">
          <a href={href('projections')}>
            <strong>{name}</strong>
          </a>
          <LagBadge lagMs={lagMs} />
          {parked > 0 && <Badge tone="bad">{count(parked)} parked</Badge>}
          {drift > 0 && <Badge tone="bad">{count(drift)} drifted</Badge>}
          <span className="quiet">{count(lagEvents)} to go</span>
        </p>
        <div className="plots">
          <Plot
            label="Applied a second"
            floor={5}
            format={count}
            values={rates(samples, (at) => sum(groupOf(at, projection).map(({ committed }) => committed ?? 0)))}
          />
          <Plot label="Lag" floor={2000} format={duration} values={lags} />
        </div>
      </section>
    </li>
  );
}

export function Pipeline({ modules }: { modules: ModulesQuery['modules'] }): ReactNode {
  const query = useQuery(PipelineDocument, POLL);
  const [samples, setSamples] = useState<readonly Sample[]>([]);
  const { data } = query;
  useEffect(() => {
    if (data) setSamples((before) => [...before.slice(1 - PLOT_SAMPLES), { at: Date.now(), data }]);
  }, [data]);

  return (
    <Loaded query={query}>
      {({ status: { projections } }) =>
        projections.length === 0 ? (
          <Empty>These modules have no projections.</Empty>
        ) : (
          <ul className="stack">
            {samples.length > 0 &&
              projections.map((projection) => <Lane key={projection.name} {...{ projection, samples, modules }} />)}
          </ul>
        )
      }
    </Loaded>
  );
}
