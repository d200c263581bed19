// Everything an end-to-end test needs: real PostgreSQL, HTTPS and SMTP on loopback, and the binary.
//
//   test('T1: a failure is retried', async (t) => {
//     const system = await startSystem(t);
//     const receiver = await startReceiver(t, (request) => (request.index === 0 ? 500 : 204));
//     const target = await system.addTarget({ url: receiver.url(), policy: { retry_delays: '50ms' } });
//     system.startWorker();
//     const delivery = await system.waitForState(await system.publish(), 'delivered');
//     assert.equal(delivery.attempts.length, 2);
//     verify(target.secret, receiver.requests[1]);
//   });
//
// Whatever is started for `t` is stopped when that test ends. Run one file with `node FILE`.
export { certificate, makeCertificate } from './certificate.mjs';
export { fakesTime, fastClock, wrongClock } from './clock.mjs';
export { createDatabase, Database } from './database.mjs';
export { freePort, listen } from './network.mjs';
export { postgresProgram, startCluster, unprivileged } from './postgres.mjs';
export { binary, projectRoot, run, start } from './process.mjs';
export { startReceiver, verify } from './receiver.mjs';
export { addTargets, deliverOne, inTurn, oneTarget, statuses, times } from './scenario.mjs';
export { defer, Scope, temporaryFolder } from './scope.mjs';
export { preload } from './shim.mjs';
export { startSmtpServer } from './smtp.mjs';
export { startSystem } from './system.mjs';
export { cpuSeconds, descriptors, measuresMemory, memoryMegabytes, peakMegabytes } from './usage.mjs';
export { gate, sleep, waitFor, waitUntilSteady } from './wait.mjs';
