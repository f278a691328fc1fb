// All that the checker is told. Times are milliseconds on the machine's clock, which no fault moves, unless they say
// that they are by a process's own.

export const PROJECTIONS = ['orders', 'products', 'customers'] as const;
export type Projection = (typeof PROJECTIONS)[number];

export interface Item {
  readonly productId: string;
  readonly productName: string;
  readonly quantity: number;
  readonly price: string;
}

export type Intent =
  | { readonly name: 'addProduct'; readonly productId: string; readonly price: string }
  | { readonly name: 'addStock'; readonly productId: string; readonly quantity: number }
  | { readonly name: 'placeOrder'; readonly customerId: string; readonly items: readonly Item[] }
  | { readonly name: 'cancelOrder'; readonly orderId: string };

export interface Receipt {
  readonly streamId: string;
  readonly version: number;
  readonly replayed: boolean;
}

export interface Request {
  readonly startedAt: number;
  readonly endedAt: number;
  /** The error's code; or, with no answer, `refused` (never connected), `cut` or `hung`. */
  readonly failure?: string;
}

export interface Attempt extends Request {
  readonly receipt?: Receipt;
}

export interface Command {
  readonly id: string;
  readonly intent: Intent;
  readonly expectedVersion?: number;
  readonly attempts: Attempt[];
}

export interface Row {
  readonly version: number;
  readonly revision: string;
  readonly data: Readonly<Record<string, unknown>>;
}

export interface Freshness {
  readonly asOf: number | null;
  readonly lagMs: number | null;
  readonly caughtUp: boolean;
  readonly parked: number;
}

/** A row as a query or a subscription gave it. */
export interface Sighting {
  readonly projection: Projection;
  readonly id: string;
  readonly row: Row | null;
  readonly freshness: Freshness;
  readonly at: number;
}

export interface Read extends Request {
  readonly gateway: string;
  /** The ids of the commands whose tokens were presented. They all concern the row that was read. */
  readonly after: readonly string[];
  readonly saw?: Sighting;
}

export interface Subscriber {
  readonly projection: Projection;
  readonly id: string;
  /** Over all its connections. */
  readonly saw: Sighting[];
}

export interface Span {
  /** An `outage` lasts from any fault that may fail requests until the system has recovered from it. */
  readonly kind: 'kafka-away' | 'mongo-away' | 'rolling-restart' | 'outage';
  readonly from: number;
  /** The fault went on until the clients were done with all that they had begun by this time. */
  readonly probedUntil: number;
  readonly to: number;
}

/** For no longer than this, some processes' clocks were off by one of these offsets. */
export interface WrongClocks {
  readonly from: number;
  readonly to: number;
  readonly offsetsMs: readonly number[];
}

export interface Exit {
  readonly name: string;
  readonly sent: 'SIGKILL' | 'SIGTERM' | null;
  readonly code: number | null;
}

export interface Event {
  /** `<aggregate>/<id>` */
  readonly stream: string;
  readonly version: number;
  readonly type: string;
  readonly data: any;
}

export interface LoggedEvent extends Event {
  readonly commandId: string;
  /** When its command was decided, which is before it was stored, by the deciding process's clock. */
  readonly time: number;
}

export interface TopicRecord extends Event {
  readonly key: string;
  /** How often its topic had been deleted before. */
  readonly life: number;
  readonly partition: number;
  readonly offset: number;
  /** By the relay's clock. */
  readonly sentAt: number;
}

export type Rows = Readonly<Record<Projection, Readonly<Record<string, Row>>>>;

export interface History {
  /** The faults that were to strike, and how many commands were to be acknowledged. */
  readonly plan: { readonly faults: readonly string[]; readonly commands: number };
  readonly struck: readonly string[];
  readonly commands: readonly Command[];
  readonly reads: readonly Read[];
  readonly subscribers: readonly Subscriber[];
  readonly spans: readonly Span[];
  readonly wrongClocks: readonly WrongClocks[];
  readonly exits: readonly Exit[];
  /** What the run waited for in vain. */
  readonly stalls: readonly string[];
  /** In version order within each stream. */
  readonly log: readonly LoggedEvent[];
  readonly records: readonly TopicRecord[];
  readonly deadLetters: number;
  readonly rows: Rows;
}
