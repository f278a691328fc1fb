import { parse, validate, type DocumentNode, type GraphQLSchema } from 'graphql';
import { compileQuery, isCompiledQuery, type CompiledQuery } from 'graphql-jit';
import type { ServerOptions } from 'graphql-ws';

/**
 * Options for graphql-ws that parse, validate and compile each document once. It calls its `execute` option only for
 * queries and mutations, so the compiled code for a subscription's events has to come in through `subscribe`.
 */
export function compiledSubscriptions(schema: GraphQLSchema): Pick<ServerOptions, 'onSubscribe' | 'subscribe'> {
  const documents = new Map<string, DocumentNode>();
  const compiled = new Map<DocumentNode, CompiledQuery>();

  function compile(query: string): DocumentNode {
    const document = parse(query);
    const [invalid] = validate(schema, document);
    if (invalid) throw invalid;
    const result = compileQuery(schema, document);
    if (!isCompiledQuery(result) || !result.subscribe) throw new Error(`Expected a subscription, got ${query}`);
    documents.set(query, document);
    compiled.set(document, result);
    return document;
  }

  return {
    onSubscribe: (_context, _id, { query, variables }) => ({
      schema,
      document: documents.get(query) ?? compile(query),
      variableValues: variables,
    }),
    subscribe: ({ document, contextValue, variableValues }) =>
      compiled.get(document)!.subscribe!(undefined, contextValue, variableValues),
  };
}
