import { setTimeout } from 'node:timers/promises';
import type { Projection } from '../check/history.js';
import { Random } from '../random.js';
import { waitFor } from '../wait-for.js';
import type { Gateways } from './gateways.js';
import { Ledger } from './ledger.js';
import { readOnce } from './reader.js';
import { follow } from './subscriber.js';
import { PRICE, PRODUCTS, SHARED_CUSTOMERS, Writer } from './writer.js';

/** On a busy machine an answer can take this long, so it takes this many seconds' worth of writers to keep the rate. */
const SECONDS_PER_COMMAND = 5;
const READERS = 4;
const READS_PER_SECOND = 16;
const EASE_AFTER_MS = 15_000;
const EASED_PERCENT = 20;

/** The clients. Each waits for its answer before it goes on, so a slow machine gets less load, not a queue. */
export class Load {
  readonly ledger = new Ledger();
  private readonly clients: Promise<void>[] = [];
  private stopped = false;
  private easeAt = Infinity;

  constructor(
    private readonly seed: number,
    private readonly gatewaysAs: (user: string) => Promise<Gateways>,
  ) {}

  async start(commandsPerSecond: number): Promise<void> {
    const owner = await this.writer('owner');
    for (const productId of PRODUCTS) await owner.send({ name: 'addProduct', productId, price: PRICE });
    if (this.ledger.acknowledged.length === 0) {
      throw new Error(`The first command failed: ${this.ledger.commands[0]!.attempts.at(-1)!.failure}.`);
    }
    for (let index = 1; index <= commandsPerSecond * SECONDS_PER_COMMAND; index++) {
      const writer = await this.writer(`w${index}`);
      this.repeat(`w${index}`, 1 / SECONDS_PER_COMMAND, () => writer.next());
    }
    for (let index = 1; index <= READERS; index++) {
      const [gateways, random] = [await this.gatewaysAs(`r${index}`), new Random(this.seed, `r${index}`)];
      this.repeat(`r${index}`, READS_PER_SECOND / READERS, () => readOnce(gateways, this.ledger, random));
    }
    for (const id of [...SHARED_CUSTOMERS, ...SHARED_CUSTOMERS]) await this.subscribe('customers', id);
  }

  async followNewestOrder(): Promise<void> {
    const order = this.ledger.acknowledged.findLast(({ command }) => command.intent.name === 'placeOrder');
    if (order) await this.subscribe('orders', order.streamId);
  }

  async acknowledge(count: number): Promise<void> {
    const target = this.ledger.acknowledged.length + count;
    await waitFor(`${count} more commands to be acknowledged`, () => this.ledger.acknowledged.length >= target, 50);
  }

  /** Waits for those that are under way now. A command lasts until its final answer, a request until any. */
  async finish(kind: 'commands' | 'requests'): Promise<void> {
    await Promise.all(this.ledger.underWay[kind]);
  }

  /** If the work is slow, the clients ease off until it is done. Else a busy machine might never clear a backlog. */
  async makingRoomFor(work: Promise<void>): Promise<void> {
    this.easeAt = Date.now() + EASE_AFTER_MS;
    await work.finally(() => (this.easeAt = Infinity));
  }

  /** The subscribers stay. */
  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.all(this.clients);
  }

  private async writer(name: string): Promise<Writer> {
    return new Writer(name, await this.gatewaysAs(name), this.ledger, new Random(this.seed, name));
  }

  private async subscribe(projection: Projection, id: string): Promise<void> {
    const subscriber = { projection, id, saw: [] };
    const name = `s${this.ledger.subscribers.push(subscriber)}`;
    void follow(subscriber, await this.gatewaysAs(name), new Random(this.seed, name));
  }

  private repeat(name: string, perSecond: number, act: () => Promise<void>): void {
    const pace = new Random(this.seed, `${name}/pace`);
    const think = (): Promise<void> => setTimeout(pace.below(2000 / perSecond));
    const run = async (): Promise<void> => {
      await setTimeout(pace.below(1000 / perSecond));
      while (!this.stopped) {
        const sitsOut = Date.now() > this.easeAt && !pace.chance(EASED_PERCENT);
        await Promise.all([sitsOut || act(), think()]);
      }
    };
    this.clients.push(run());
  }
}
