// What the benchmarks share with the tests. The types are in support.d.mts.
export { makeCertificate } from '../../tests/support/certificate.mjs';
export { freePort } from '../../tests/support/network.mjs';
export { postgresProgram, queryOnce, startCluster } from '../../tests/support/postgres.mjs';
export { outputOf, start } from '../../tests/support/process.mjs';
export { startReceiver } from '../../tests/support/receiver.mjs';
export { Scope, temporaryFolder } from '../../tests/support/scope.mjs';
export { peakMegabytes } from '../../tests/support/usage.mjs';
export { waitFor } from '../../tests/support/wait.mjs';
