export const serverNames = ['mongodb', 'kafka', 'postgres', 'connect'] as const;
export type ServerName = (typeof serverNames)[number];

/** The setting that says where each server is. */
export const settingOf = {
  mongodb: 'MONGODB_URI',
  kafka: 'KAFKA_BROKERS',
  postgres: 'POSTGRES_URL',
  connect: 'KAFKA_CONNECT_URL',
} as const satisfies Record<ServerName, string>;

export type Settings = Record<string, string>;

export interface StartedServers {
  settings: Settings;
  /** Lets go of the servers, and stops those that nobody else holds. */
  stop(): Promise<void>;
}

/** How slow work says what it is doing, and learns that it is no longer wanted. */
export interface Task {
  progress: (message: string) => void;
  signal: AbortSignal;
}

export interface Ports {
  client: number;
  /** For the server's own traffic. Only Kafka's controller has any. */
  internal: number;
}

export interface Place {
  /** Holds this server's data, configuration and log. */
  folder: string;
  ports: Ports;
  /** The address of the server that this one depends on. */
  upstream?: string;
}

export interface Launch {
  file: string;
  args: string[];
  cwd?: string;
  /** Added to this process's environment. */
  env?: Record<string, string>;
  uid?: number;
  gid?: number;
}

/** All that differs from one server to the next. */
export interface Server {
  title: string;
  /** Asks for a prompt and clean exit. */
  stopSignal: NodeJS.Signals;
  address(place: Place): string;
  /** Fetches the programs, sets up the data on first use, and says what to run. */
  prepare(place: Place, task: Task): Promise<Launch>;
  /** Asked repeatedly after the launch. Throwing means "not yet", and the last error explains a timeout. */
  isReady(place: Place): Promise<boolean>;
}
