import { describe, expect, test } from '@jest/globals';
import { graphql, parse, subscribe, type GraphQLObjectType, type GraphQLSchema } from 'graphql';
import { Access, defineModule } from 'tidemark';
import {
  Arg,
  Args,
  ArgsType,
  Authorized,
  createUnionType,
  Field,
  FieldResolver,
  InputType,
  Int,
  InterfaceType,
  ObjectType,
  Query,
  Resolver,
  Subscription,
} from 'type-graphql';
import { appSchema } from '../../src/app/schema.js';

const VET = { roles: ['vet'] };
const text = () => String;
const optional = { nullable: true };

const schemaOf = (...resolvers: any[]): GraphQLSchema => appSchema([defineModule({ name: 'clinic', resolvers })]);
const as = (...roles: string[]) => ({ actor: { sub: 'ann', roles } });

async function codes(schema: GraphQLSchema, source: string, roles: string[] = [], variableValues = {}) {
  const { errors = [] } = await graphql({ schema, source, variableValues, contextValue: as(...roles) });
  return errors.map(({ extensions, message }) => extensions.code ?? message);
}

async function expectVetsOnly(schema: GraphQLSchema, source: string, variables = {}): Promise<void> {
  expect(await codes(schema, source, [], variables)).toEqual(['FORBIDDEN']);
  expect(await codes(schema, source, ['vet'], variables)).toEqual([]);
}

/** A resolver whose query `pet` gives an instance of the class. */
function serving(Pet: any, type: any = Pet) {
  @Resolver()
  class Pets {
    @Access('public')
    @Query(() => type)
    pet() {
      return Object.assign(new Pet(), { name: 'Rex', notes: 'Bites' });
    }
  }
  return Pets;
}

describe('a rule on a field of a type', () => {
  function patient() {
    @InterfaceType()
    abstract class Patient {
      @Field(text) name!: string;
      @Access(VET) @Field(text) notes!: string;
    }
    return Patient;
  }

  test('holds in a class that implements the interface, whose other fields stay plain', async () => {
    const Patient = patient();
    @ObjectType({ implements: Patient })
    class Dog {}
    const schema = schemaOf(serving(Dog, Patient));
    await expectVetsOnly(schema, '{ pet { notes } }');
    expect((schema.getType('Dog') as GraphQLObjectType).getFields().name.resolve).toBeUndefined();
  });

  test.each(['interface', 'class', 'union'])('holds when declared again, and read through the %s', async (through) => {
    const Patient = patient();
    @ObjectType({ implements: Patient })
    class Dog {
      @Access('public') @Field(text) notes!: string;
    }
    const type = { interface: Patient, class: Dog, union: createUnionType({ name: 'Pet', types: () => [Dog] }) };
    await expectVetsOnly(schemaOf(serving(Dog, type[through])), '{ pet { ... on Dog { notes } } }');
  });

  test('holds through an interface that extends another, in the heir of a class that implements it', async () => {
    @InterfaceType()
    abstract class Inpatient extends patient() {}
    @ObjectType({ implements: Inpatient })
    class Dog {
      @Field(text) name!: string;
    }
    @ObjectType()
    class Puppy extends Dog {
      @Field(text) notes!: string;
    }
    await expectVetsOnly(schemaOf(serving(Puppy)), '{ pet { notes } }');
  });

  test('holds when an heir gives the field from another member', async () => {
    @ObjectType()
    class Dog {
      @Access(VET) @Field(text) notes!: string;
    }
    @ObjectType()
    class Puppy extends Dog {
      @Field(text, { name: 'notes' })
      shortNotes(): string {
        return 'Nips';
      }
    }
    await expectVetsOnly(schemaOf(serving(Puppy)), '{ pet { notes } }');
  });

  test('may be added by an heir, and leaves the parent open', async () => {
    @ObjectType()
    class Dog {
      @Field(text) notes!: string;
    }
    @ObjectType()
    class Puppy extends Dog {
      @Access(VET) override notes = '';
    }
    await expectVetsOnly(schemaOf(serving(Puppy)), '{ pet { notes } }');
    expect(await codes(schemaOf(serving(Dog)), '{ pet { notes } }')).toEqual([]);
  });

  test('holds beside the rule of its field resolver, and apart from a query of the same name', async () => {
    @ObjectType()
    class Dog {
      @Access(VET) @Field(text) notes!: string;
      @Field(text) name!: string;
    }
    @Resolver(() => Dog)
    class Dogs {
      @Access('signed-in')
      @FieldResolver(text)
      notes(): string {
        return 'Bites';
      }
      @Access(VET)
      @FieldResolver(text)
      dose(): string {
        return '5 mg';
      }
      @Access(VET)
      @Query(text)
      name(): string {
        return 'The clinic';
      }
    }
    const schema = schemaOf(serving(Dog), Dogs);
    await expectVetsOnly(schema, '{ pet { notes } }');
    await expectVetsOnly(schema, '{ pet { dose } }');
    expect(await codes(schema, '{ pet { name } }')).toEqual([]);
  });

  test('does not reach a type of the same name in another schema', async () => {
    @ObjectType('Cat')
    class Guarded {
      @Access(VET) @Field(text) notes!: string;
    }
    @ObjectType('Cat')
    class Open {
      @Field(text) notes!: string;
    }
    await expectVetsOnly(schemaOf(serving(Guarded)), '{ pet { notes } }');
    expect(await codes(schemaOf(serving(Open)), '{ pet { notes } }')).toEqual([]);
  });
});

describe('a rule on a root field', () => {
  test('must be passed along with a second one', async () => {
    @Resolver()
    class Pharmacy {
      @Access(VET)
      @Access({ roles: ['keyholder'] })
      @Query(text)
      opiates(): string {
        return '';
      }
    }
    const schema = schemaOf(Pharmacy);
    for (const role of ['vet', 'keyholder']) expect(await codes(schema, '{ opiates }', [role])).toEqual(['FORBIDDEN']);
    expect(await codes(schema, '{ opiates }', ['vet', 'keyholder'])).toEqual([]);
  });

  test('holds in a resolver that inherits it, and may be tightened by one that overrides it', async () => {
    @Resolver()
    class Desk {
      @Access(VET) @Query(text) inherited(): string {
        return '';
      }
      @Access('public') @Query(text) overridden(): string {
        return '';
      }
      @Access('public') @Query(text) declaredAgain(): string {
        return '';
      }
    }
    @Resolver()
    class NightDesk extends Desk {
      @Access(VET) override overridden(): string {
        return '';
      }
      @Access(VET) @Query(text) override declaredAgain(): string {
        return '';
      }
    }
    const schema = schemaOf(NightDesk);
    for (const field of ['inherited', 'overridden', 'declaredAgain']) await expectVetsOnly(schema, `{ ${field} }`);
  });
});

describe('a rule on input', () => {
  @InputType()
  class Treatment {
    @Field(text, optional) name?: string;
    @Access(VET) @Field(text, optional) drug?: string;
    @Access(VET) @Field(() => Int, { defaultValue: 1 }) doses!: number;
  }
  @InputType()
  class Course extends Treatment {
    @Field(() => [[Course]], optional) then?: Course[][];
  }
  @ArgsType()
  class Urgency {
    @Access(VET) @Field(() => Boolean, { defaultValue: false }) urgent!: boolean;
  }
  @ArgsType()
  class Booking extends Urgency {
    @Field(() => Course, optional) course?: Course;
  }
  @ObjectType()
  class Visit {
    @Field(text)
    bill(@Access(VET) @Arg('discount', () => Int, optional) discount?: number): string {
      return `${discount}`;
    }
  }
  @Resolver()
  class Visits {
    @Access('public')
    @Query(() => Visit)
    book(
      @Args(() => Booking) booking: Booking,
      @Arg('usual', () => Treatment, { defaultValue: { drug: 'wormer', doses: 2 } }) usual: Treatment,
      @Access((_, { ward }: { ward: string }) => ward === 'day') @Arg('ward', text, optional) ward?: string,
    ): object {
      return { booking, usual, ward };
    }

    @Access('public')
    @Subscription(text, { subscribe: async function* () {} })
    called(@Args(() => Urgency) { urgent }: Urgency): string {
      return `${urgent}`;
    }
  }

  test.each<[string, string, object?]>([
    ['a field of an input', '{ book(usual: { drug: "opiate" }) { bill } }'],
    ['an inherited field', '{ book(course: { drug: "opiate" }) { bill } }'],
    ['a field that is set to null', '{ book(course: { drug: null }) { bill } }'],
    ['a field that differs from its default', '{ book(course: { doses: 9 }) { bill } }'],
    ['a field deep in lists', '{ book(course: { then: [[{}], [{}, { then: [[{ drug: "opiate" }]] }]] }) { bill } }'],
    ['a field in a variable', 'query ($c: Course) { book(course: $c) { bill } }', { c: { then: { doses: 9 } } }],
    ["a variable's default", 'query ($d: Int! = 9) { book(course: { doses: $d }) { bill } }'],
    ['an inherited field of an @ArgsType', '{ book(urgent: true) { bill } }'],
    ["an @Arg of a type's field", '{ book { bill(discount: 50) } }'],
  ])('holds for %s', (_, source, variables = {}) => expectVetsOnly(schemaOf(Visits), source, variables));

  test.each([
    '{ book { bill } }',
    '{ book(course: null) { bill } }',
    '{ book(course: { name: "Bath", then: [[{ doses: 1 }]] }, urgent: false) { bill } }',
    '{ book(usual: { drug: "wormer", doses: 2 }) { bill } }',
    'query ($d: String) { book(course: { drug: $d }) { bill } }',
  ])('does not stop %s, which leaves the guarded input at its default', async (source) => {
    expect(await codes(schemaOf(Visits), source)).toEqual([]);
  });

  test("may be a function of the field's arguments", async () => {
    expect(await codes(schemaOf(Visits), '{ book(ward: "day") { bill } }')).toEqual([]);
    expect(await codes(schemaOf(Visits), '{ book(ward: "night") { bill } }')).toEqual(['FORBIDDEN']);
  });

  test('holds when a subscription begins', async () => {
    const document = parse('subscription { called(urgent: true) }');
    const begin = (...roles: string[]) => subscribe({ schema: schemaOf(Visits), document, contextValue: as(...roles) });
    expect(await begin()).toMatchObject({ errors: [{ extensions: { code: 'FORBIDDEN' } }] });
    expect(Symbol.asyncIterator in (await begin('vet'))).toBe(true);
  });
});

describe('the app does not start with', () => {
  /** Builds a schema after `decorate` has had its way with the classes. */
  function build(decorate: (classes: { Form: any; Desk: any }) => void): GraphQLSchema {
    @InputType()
    class Form {
      @Field(text) name!: string;
    }
    @Resolver()
    class Desk {
      @Access('public')
      @Query(text)
      admit(@Arg('form', () => Form) form: Form): string {
        return form.name;
      }
    }
    decorate({ Form, Desk });
    return schemaOf(Desk);
  }

  test.each<[unknown]>([
    [{ role: 'vet' }],
    [{ roles: 'vet' }],
    [{ roles: [undefined] }],
    [{ roles: ['vet'], owner: 'id' }],
    [['vet']],
    ['signedin'],
    [undefined],
    [async () => true],
  ])('the rule %p', (rule) => {
    expect(() => build(({ Form }) => Access(rule as any)(Form.prototype, 'name'))).toThrow(
      "Expected the @Access of Form.name to be 'public', 'signed-in', { roles: ['name'] } or a function that is not async; got ",
    );
  });

  test.each<[string, Parameters<typeof build>[0], string]>([
    ['a rule on a class', ({ Desk }) => (Access(VET) as any)(Desk), '@Access in Desk to be on a field or an argument'],
    ['a rule on a static member', ({ Desk }) => Access(VET)(Desk, 'admit'), '@Access in Desk to be on a field'],
    [
      'a rule on a method that is no field',
      ({ Desk }) => Access(VET)(Desk.prototype, 'lookUp'),
      'The @Access of Desk.lookUp would guard nothing, since that is not a field.',
    ],
    [
      'a rule on a parameter that is no argument',
      ({ Desk }) => Access(VET)(Desk.prototype, 'admit', 1),
      'The @Access of parameter 2 of Desk.admit would guard nothing, since that is not an @Arg.',
    ],
    [
      "@Authorized on an input's field",
      ({ Form }) => Authorized('vet')(Form.prototype, 'name'),
      'Form.name has @Authorized, which Tidemark does not enforce. Use @Access in its place.',
    ],
    ['@Authorized on a class', ({ Form }) => Authorized('vet')(Form), 'Form has @Authorized'],
  ])('%s', (_, decorate, message) => {
    expect(() => build(decorate)).toThrow(message);
    // The classes of a schema that was refused are still loaded, and concern no other.
    build(() => undefined);
  });
});

test('a rule that returns a promise lets nobody in, and its rejection is contained', async () => {
  @Resolver()
  class Records {
    @Access((() => Promise.reject(new Error('The directory is away.'))) as any)
    @Query(text)
    records(): string {
      return '';
    }
  }
  expect(await codes(schemaOf(Records), '{ records }')).toEqual(['FORBIDDEN']);
});
