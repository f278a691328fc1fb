const common = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: {
    '\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2024',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true },
        },
      },
    ],
  },
  moduleNameMapper: {
    '^tidemark$': '<rootDir>/src/index.ts',
    '^tidemark/server$': '<rootDir>/src/mount/index.ts',
    '^tidemark/(.+)$': '<rootDir>/src/$1/index.ts',
    '^(\\.{1,2}/(?:.+/)?[a-z0-9-]+(?:\\.config|\\.generated)?)\\.js$': ['$1.ts', '$1.js'],
  },
  modulePathIgnorePatterns: ['<rootDir>/dist/', '<rootDir>/.tidemark/'],
};

const withServers = {
  ...common,
  globalSetup: '<rootDir>/test/support/start-servers.js',
  globalTeardown: '<rootDir>/test/support/stop-servers.js',
};

export default {
  testTimeout: 120_000,
  maxWorkers: 2,
  workerIdleMemoryLimit: '1GB',
  projects: [
    {
      ...common,
      displayName: 'unit',
      testMatch: ['<rootDir>/test/unit/**/*.test.ts', '<rootDir>/docs/**/!(served).test.ts'],
    },
    {
      ...withServers,
      displayName: 'servers',
      testMatch: ['<rootDir>/test/servers/**/*.test.ts', '<rootDir>/docs/**/served.test.ts'],
    },
    { ...withServers, displayName: 'browser', testMatch: ['<rootDir>/test/browser/**/*.test.ts'] },
  ],
};
