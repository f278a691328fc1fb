import type { Consumer } from '../consumer/loop.js';
import type { Events } from '../model/events.js';
import type { Module } from '../model/module.js';
import { keepRunning, withScope } from '../concurrency/retry.js';
import { isTopic } from '../model/topic.js';
import { consumerName, distinctTopics, upstreamOf, writersOf, type Writer } from '../model/topology.js';
import { withOwners } from '../domain/with-owners.js';
import { topicOf } from '../outbox/cloud-event.js';
import { reportProgress } from '../projector/folding/progress.js';
import { publishTopicWatermarks, type TopicWriter } from '../messaging/topic-watermarks.js';
import { CallOutcomes } from '../reactions/calls.js';
import { modulePorts } from '../reactions/ports.js';
import { processorWorker } from '../messaging/processor.js';
import { Reactor } from '../reactions/reactor.js';
import { runResponder } from '../messaging/responder.js';
import { noteTopicEnds } from '../reactions/starting-point.js';
import { boardIds } from '../rows/board.js';
import type { Engine } from './engine.js';

/** A module's reactions, processors and responders. */
export function reactorsOf(
  engine: Engine,
  module: Module,
  settings: Record<string, unknown>,
  signal: AbortSignal,
): Promise<void>[] {
  const { board, brokers, deadLetters, commands, logOf, config } = engine;
  const database = engine.writeDatabase(module);
  const outcomes = new CallOutcomes(database);
  const shared = {
    database,
    brokers,
    deadLetters,
    logOf,
    clock: board.clock,
    aggregates: config.modules.flatMap(({ aggregates }) => aggregates),
    ports: modulePorts(
      module,
      settings,
      (command, options) => commands.send(command, options),
      (id, call) => outcomes.once(id, call),
    ),
    seriesOf: (topic: string): number => board.view.watermark(topic)?.series ?? 0,
  };
  const contextFor = (part: object): typeof shared & Pick<Engine, 'logger'> => ({
    ...shared,
    logger: engine.logger.child(part),
  });

  /** A consumer that writes to a topic reports its progress, from which that topic's watermarks are made. */
  function report<Item>(
    writer: Pick<Writer, 'kind' | 'name'>,
    sources: readonly Events[],
    consumer: Consumer<Item>,
  ): void {
    const topics = sources.map((source) => (isTopic(source) ? source.name : topicOf(source.name)));
    reportProgress({ generation: consumerName(writer), topics, consumer, board, logger: engine.logger }, signal);
  }

  return [
    ...module.reactions.map((reaction) => {
      const { name, sources, publishes } = reaction;
      const reactor = new Reactor(withOwners(reaction, shared.aggregates), contextFor({ reaction: name }));
      if (publishes.length > 0) report({ kind: 'reactor', name }, sources, reactor.consumer);
      return reactor.run(signal);
    }),
    ...module.processors.map((processor) => {
      const { consumer, run } = processorWorker(processor, contextFor({ processor: processor.name }));
      report({ kind: 'processor', name: processor.name }, [processor.from], consumer);
      return run(signal);
    }),
    ...module.responders.map((responder) =>
      runResponder(responder, contextFor({ responder: responder.request.topic.name }), signal),
    ),
  ];
}

/** Publishes watermarks for every outside topic that feeds one of this process's projections, however indirectly. */
export function watermarkPublishersOf(engine: Engine, signal: AbortSignal): Promise<void>[] {
  const { config, modules, board, brokers, logger } = engine;
  const sources = modules.flatMap(({ projections }) => projections.flatMap((projection) => projection.sources));
  return distinctTopics(upstreamOf(config.modules, sources)).map(({ name: topic }) => {
    const writers = writersOf(config.modules, topic).map((writer): TopicWriter => {
      const consumer = consumerName(writer);
      return {
        consumer,
        database: writer.kind === 'reactor' ? engine.writeDatabase(writer.module) : undefined,
        passed: () => board.view.passed(consumer),
        onAdvance: (listener) => board.view.listen(boardIds.progress(consumer), listener),
      };
    });
    const { now, publishWatermark } = board;
    return keepRunning(logger.child({ topic }), signal, () =>
      publishTopicWatermarks({ topic, writers, brokers, now, publishWatermark }, signal),
    );
  });
}

/** Resolves once the starting point of every reaction in the config is stored. It retries through any outage. */
export function noteDeployments(engine: Engine, signal: AbortSignal): Promise<void> {
  const modules = engine.config.modules.filter(({ reactions }) => reactions.length > 0);
  return withScope(signal, (scope, done) =>
    keepRunning(engine.logger, scope, async () => {
      await engine.noteDeployment(modules);
      for (const module of modules) {
        for (const reaction of module.reactions)
          await noteTopicEnds(engine.writeDatabase(module), engine.brokers, reaction);
      }
      done();
    }),
  );
}
