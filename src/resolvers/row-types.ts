import { ArgsType, Field, Int, InterfaceType, ObjectType, type ClassType } from 'type-graphql';
import { DEFAULT_PAGE_SIZE } from '../queries/page-query.js';

/** For `@ObjectType({ implements: RowType })`, which gives a type these two fields. */
@InterfaceType('Row', { description: 'A row of a projection.', autoRegisterImplementations: false })
export abstract class RowType {
  @Field(() => Int, {
    description:
      'The version of the last event folded in. For a row fed by many streams or tables, a count of the changes folded in.',
  })
  lastAppliedVersion!: number;

  @Field(() => String, { description: 'Sorts higher after any change, rebuilds and repairs included.' })
  revision!: string;
}

@ObjectType()
class PageInfo {
  @Field(() => Boolean) hasNextPage!: boolean;
  @Field(() => String, { nullable: true }) endCursor!: string | null;
}

/** The `first` and `after` arguments of a list. Extend it to add the list's filters. */
@ArgsType()
export class PageArgs {
  @Field(() => Int, { nullable: true, defaultValue: DEFAULT_PAGE_SIZE }) first?: number | null;
  @Field(() => String, { nullable: true }) after?: string | null;
}

/** Declares `<name>Connection` and `<name>Edge`, the types of what `read.page` returns. */
export function connectionOf(name: string, node: () => ClassType): ClassType {
  @ObjectType(`${name}Edge`)
  class Edge {
    @Field(() => String) cursor!: string;
    @Field(node) node!: unknown;
  }

  @ObjectType(`${name}Connection`)
  class Connection {
    @Field(() => [node()]) nodes!: unknown[];
    @Field(() => [Edge]) edges!: Edge[];
    @Field(() => PageInfo) pageInfo!: PageInfo;
  }
  return Connection;
}
