import type { IncomingMessage } from 'node:http';
import type { DocumentNode, OperationDefinitionNode } from 'graphql';
import type { Actor } from '../model/actor.js';

/** Who is calling, and over what. For a WebSocket, `request` is the one that opened it. */
export interface Transport {
  readonly actor: Actor;
  readonly request: IncomingMessage;
}

/** What it takes to run an operation that Apollo Server has found valid, now or in an earlier request. */
export interface ValidRequest {
  readonly document: DocumentNode;
  readonly operation: OperationDefinitionNode;
  readonly request: {
    readonly variables?: Record<string, unknown>;
    readonly extensions?: Record<string, unknown>;
    readonly http?: { readonly headers: { get(name: string): string | null | undefined } };
  };
  readonly transport: Transport;
}
