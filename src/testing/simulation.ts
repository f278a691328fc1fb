import { randomUUID } from 'node:crypto';
import { readModuleSettings } from '../app/module-settings.js';
import type { Environment } from '../app/settings.js';
import type { Actor } from '../model/actor.js';
import { stateOf, type Aggregate, type Command } from '../model/aggregate.js';
import { defineConfig, selectModules } from '../model/config.js';
import type { Event, EventOf, Events, EventSchemas, RawEvent } from '../model/events.js';
import type { Module } from '../model/module.js';
import { streamName } from '../model/names.js';
import type { Projection } from '../model/projection.js';
import type { Provider } from '../model/provider.js';
import type { Reaction } from '../model/reaction.js';
import { readEvent } from '../domain/read-event.js';
import type { Topic } from '../model/topic.js';
import { withOwners } from '../domain/with-owners.js';
import type { Head } from '../mutations/heads.js';
import { plan } from '../mutations/plan.js';
import { answer, asEarlier, type Sent } from '../mutations/receipt.js';
import type { LogRequest } from '../mutations/request.js';
import { Sender } from '../mutations/sender.js';
import type { Earlier } from '../mutations/store.js';
import { eventsOfCommit, parseLogged } from '../outbox/log-document.js';
import type { StoredCommit } from '../outbox/log.js';
import { runHandler, type Deferred, type Ports } from '../reactions/run-handler.js';
import { startStandIns, type StandIn, type StandIns } from '../local-servers/stand-in.js';
import { fireTimer } from '../reactions/timers.js';
import { verdict } from '../reactions/verdict.js';
import { givenStreams, type GivenRows } from './given-projection.js';
import { TEST_TIME } from './history.js';
import { simulatedPorts } from './simulated-ports.js';

/** The first few retries take moments, so the fake clock does not move for them. */
const QUICK_TRIES = 5;

interface Stream {
  readonly aggregate: string;
  readonly events: RawEvent[];
  readonly commits: Map<string, StoredCommit>;
  head?: Head;
}

interface Follower {
  readonly module: string;
  readonly reaction: Reaction;
  readonly ports: Ports;
  readonly checkpoints: Map<Stream, number>;
  /** The streams that have met an outage since the clock last stopped. */
  readonly waiting: Set<Stream>;
  readonly timers: Map<string, NonNullable<ReturnType<Deferred['timers']['get']>>>;
}

/** Undefined if an outage outlasts the quick tries. What would park is thrown. */
async function tryHandler(reaction: Reaction, event: Event, ports: Ports): Promise<Deferred | undefined> {
  for (let tries = { attempts: 0, failures: 0 }; tries.attempts - tries.failures < QUICK_TRIES;) {
    try {
      return await runHandler(reaction, event, ports);
    } catch (error) {
      const next = verdict(error, tries, reaction.attempts);
      if (next.retryInMs === undefined) throw error;
      tries = next;
    }
  }
  return undefined;
}

/** Modules' aggregates, reactions and timers on a fake clock, with no servers but the providers' stand-ins. */
export class Simulation {
  private time = Date.parse(TEST_TIME);
  private readonly streams = new Map<string, Stream>();
  private readonly records: Deferred['records'] = [];
  private readonly paused = new Set<string>();
  private readonly sender = new Sender({
    carryOut: (request: LogRequest) => new Promise((resolve) => resolve(this.store(request))),
    find: (request: LogRequest) => Promise.resolve(this.find(request)),
    // Only resolvers' commands are looked for across streams.
    findParts: () => Promise.resolve([]),
  });
  private readonly followers: Follower[];
  private readonly aggregates: Aggregate[];

  constructor(
    private readonly modules: readonly Module[],
    env: Environment,
    private readonly standIns: StandIns,
  ) {
    const settings = readModuleSettings(modules, { ...env, ...standIns.settings });
    const send: Ports['send'] = (command, options) => this.sender.send(command, options);
    this.aggregates = modules.flatMap(({ aggregates }) => aggregates);
    this.followers = modules.flatMap((module) => {
      const ports = simulatedPorts(module, settings, send, standIns);
      return module.reactions.map((reaction) => ({
        module: module.name,
        reaction: withOwners(reaction, this.aggregates),
        ports,
        checkpoints: new Map(),
        waiting: new Set(),
        timers: new Map(),
      }));
    });
  }

  /** Sends a command, as an admin unless an actor is given, and runs all that follows from it. */
  async send<Schemas extends EventSchemas>(
    command: Command<Schemas>,
    { actor = { sub: 'tester', roles: ['admin'] } }: { actor?: Actor } = {},
  ): Promise<Sent<EventOf<Events<Schemas>>>> {
    const sent = await this.sender.send(command, { actor, commandId: randomUUID() });
    await this.advance(0);
    return sent as never;
  }

  /** Moves the clock on. Timers fire at their times, and work that met an outage is tried again. */
  async advance(ms: number): Promise<void> {
    if (!(ms >= 0 && Number.isFinite(ms))) throw new RangeError(`Expected 0 or more milliseconds; got ${ms}.`);
    for (const until = this.time + ms; ;) {
      for (const { waiting } of this.followers) waiting.clear();
      while (await this.react());
      const timers = this.running().flatMap((follower) =>
        [...follower.timers].map(([key, set]) => ({ follower, key, ...set })),
      );
      const [next] = timers
        .filter(({ dueAt }) => dueAt.getTime() <= until)
        .sort((a, b) => a.dueAt.getTime() - b.dueAt.getTime());
      this.time = Math.max(this.time, next?.dueAt.getTime() ?? until);
      if (!next) return;
      next.follower.timers.delete(next.key);
      await fireTimer(next.follower.reaction, this.aggregates, next.follower.ports, next.timer);
    }
  }

  /** Stops a module's reactions and timers, as if its process were down. */
  pause(module: string): void {
    selectModules({ modules: this.modules }, [module]);
    this.paused.add(module);
  }

  resume(module: string): Promise<void> {
    selectModules({ modules: this.modules }, [module]);
    this.paused.delete(module);
    return this.advance(0);
  }

  events<Schemas extends EventSchemas>(source: Events<Schemas>, id: string): EventOf<Events<Schemas>>[] {
    return (this.streams.get(streamName(source.name, id))?.events ?? []).map((raw): Event =>
      readEvent(source, raw),
    ) as never;
  }

  rows<Data>(projection: Projection<Data, unknown>): GivenRows<Data> {
    const streams = [...this.streams.values()].filter(({ aggregate }) => projection.follows.includes(aggregate));
    return givenStreams(
      withOwners(projection, this.aggregates),
      streams.map(({ events }) => events),
    );
  }

  published({ name }: Topic): { key: string | null; value: string }[] {
    return this.records.filter(({ topic }) => topic === name).map(({ key, value }) => ({ key, value }));
  }

  standIn(provider: Provider): StandIn {
    return this.standIns.of(provider);
  }

  close(): Promise<void> {
    return this.standIns.close();
  }

  private running(): Follower[] {
    return this.followers.filter(({ module }) => !this.paused.has(module));
  }

  private find({ command, streamId, key }: LogRequest): Earlier | undefined {
    const name = streamName(command.aggregate.name, streamId);
    const stored = this.streams.get(name)?.commits.get(key);
    return stored && asEarlier(name, stored);
  }

  private store(request: LogRequest): Sent {
    const { command } = request;
    const name = streamName(command.aggregate.name, request.streamId);
    const stream: Stream = this.streams.get(name) ?? {
      aggregate: command.aggregate.name,
      events: [],
      commits: new Map<string, StoredCommit>(),
    };
    const known = stream.commits.get(request.key);
    if (known) return answer(request, known, true);

    const head = stream.head ?? this.headOf(command.aggregate, stream);
    // An `evolve` that throws may leave the state half changed, so it is kept only once the plan is made.
    stream.head = undefined;
    const { outcomes, state, history } = plan(head, [request], 1, new Date(this.time));
    stream.head = { ...head, state, history, version: history!.length };
    const outcome = outcomes.get(request)!;
    if (outcome.kind === 'failed') throw outcome.error;
    const { stored } = outcome;
    stream.commits.set(request.key, stored);
    stream.events.push(...eventsOfCommit(name, 1, stored.first, stored.commit).map(parseLogged));
    this.streams.set(name, stream);
    return answer(request, stored, false);
  }

  private headOf(aggregate: Aggregate, { events }: Stream): Head {
    const history = events.map((raw) => readEvent(aggregate, raw));
    return { state: stateOf(aggregate, history), history, version: events.length, slot: 0, unsaved: 0, bytes: 0 };
  }

  /** Gives each reaction the next event of each stream, and returns whether any was handled. */
  private async react(): Promise<boolean> {
    let moved = false;
    for (const { reaction, ports, checkpoints, waiting, timers } of this.running()) {
      for (const stream of [...this.streams.values()]) {
        const source = reaction.sources.find(({ name }) => name === stream.aggregate);
        const raw = stream.events[checkpoints.get(stream) ?? 0];
        if (!source || !raw || waiting.has(stream)) continue;
        const deferred = await tryHandler(reaction, readEvent(source, raw), ports);
        if (!deferred) {
          waiting.add(stream);
          continue;
        }
        for (const [key, set] of deferred.timers) {
          if (set) timers.set(key, set);
          else timers.delete(key);
        }
        this.records.push(...deferred.records);
        checkpoints.set(stream, raw.version);
        moved = true;
      }
    }
    return moved;
  }
}

/** Tests reactions and timers. Close it afterwards. `env` holds the modules' settings. */
export async function simulate({
  modules,
  env = {},
}: {
  modules: readonly Module[];
  env?: Environment;
}): Promise<Simulation> {
  defineConfig({ modules });
  const standIns = await startStandIns(modules, env);
  try {
    return new Simulation(modules, env, standIns);
  } catch (error) {
    await standIns.close();
    throw error;
  }
}
