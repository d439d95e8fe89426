const shared = {
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
  globalSetup: '<rootDir>/test/support/global-setup.js',
};

export default {
  testTimeout: 240_000,
  // Each system suite runs half a dozen processes of its own, but also waits a lot. Four keep two cores busy.
  maxWorkers: 4,
  testSequencer: '<rootDir>/test/support/sequencer.js',
  projects: [
    { ...shared, displayName: 'core', roots: ['<rootDir>/test/unit', '<rootDir>/test/system'] },
    { ...shared, displayName: 'features', roots: ['<rootDir>/test/features'] },
    { ...shared, displayName: 'services', roots: ['<rootDir>/test/services'] },
    { ...shared, displayName: 'bench', roots: ['<rootDir>/bench'], testRegex: '\\.bench\\.ts$' },
    { ...shared, displayName: 'record', roots: ['<rootDir>/test/stored'], testRegex: '\\.record\\.ts$' },
    { ...shared, displayName: 'chaos', roots: ['<rootDir>/test/chaos'], testRegex: '\\.run\\.ts$' },
    { ...shared, displayName: 'eval', roots: ['<rootDir>/bench/eval'], testRegex: '\\.run\\.ts$' },
    { ...shared, displayName: 'experiments', roots: ['<rootDir>/bench/experiments'], testRegex: '\\.run\\.ts$' },
  ],
};
