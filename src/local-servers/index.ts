export { startServers, type StartOptions } from './start-servers.js';
export { interruptServer, resumeServer, serverStatus, stopServers } from './control.js';
export type { ServerStatus } from './local-server.js';
export { serverNames, type ServerName, type StartedServers } from './server.js';

export { kafkaJava } from './programs/kafka-java.js';
export { isMongodEmulated } from './programs/mongod.js';
