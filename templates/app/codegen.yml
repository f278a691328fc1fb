schema: schema/schema.graphql
documents: schema/operations/*.graphql
generates:
  schema/operations.generated.ts:
    plugins:
      - typescript-operations
      - typed-document-node
    config:
      useTypeImports: true
      strictScalars: true
      scalars:
        Money: { input: string | number, output: string }
        DateTime: string
        Date: string
        Decimal: string
        BigInteger: string
