import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import {
  certificate,
  freePort,
  oneTarget,
  projectRoot,
  run,
  start,
  startSystem,
  verify,
} from '../support/index.mjs';
import { projectFile, succeeded } from './support.mjs';

const example = (name) => path.join(projectRoot, 'examples', name);

test('publish-from-node.mjs commits the tender and its message together, or neither', async (t) => {
  const { system, receiver, target } = await oneTarget(t);
  const env = { DATABASE_URL: system.database.url };
  const publish = (...args) => run(process.execPath, [example('publish-from-node.mjs'), ...args], { env });
  const id = succeeded(await publish('acme', 'Straßenlicht')).trim();
  assert.match((await publish('nobody', 'Lost')).stderr, /unknown tenant/);

  system.startWorker();
  const [request] = await receiver.waitForRequests(1);
  verify(target.secret, request);
  assert.equal(request.id, id);
  assert.deepEqual(await system.database.query('SELECT * FROM tenders'), [JSON.parse(request.body)]);
});

test('table-trigger.sql publishes inserts and changes, and skips customers without webhooks', async (t) => {
  const { system, receiver } = await oneTarget(t, undefined, { args: ['--ordered'] });
  await system.database.query(projectFile('examples/table-trigger.sql'));
  await system.database.query("INSERT INTO bids (customer, amount) VALUES ('acme', 10), ('nobody', 20)");
  await system.database.query('UPDATE bids SET amount = amount + 1');
  system.startWorker();
  await system.waitUntilDrained();
  const events = receiver.requests.map(({ body }) => JSON.parse(body)).map(({ type, data }) => [type, data]);
  assert.deepEqual(events, [
    ['bid.received', { id: 1, amount: 10 }],
    ['bid.changed', { id: 1, amount: 11 }],
  ]);
});

test('receiver.mjs stores a replayed message once, and refuses a wrong signature', async (t) => {
  const system = await startSystem(t);
  const port = await freePort();
  const target = await system.addTarget({ url: `https://127.0.0.1:${port}/` });
  const env = { WEBHOOK_SECRET: target.secret, DATABASE_URL: system.database.url, PORT: port };
  Object.assign(env, { TLS_CERT: certificate().certFile, TLS_KEY: certificate().keyFile });
  const receiver = start(t, process.execPath, [example('receiver.mjs')], { env });
  await receiver.waitForOutput(/ready/);

  system.startWorker();
  const id = await system.publish({ body: '{ "id" : 1 }' });
  await system.waitForState(id, 'delivered');
  await system.json('replay', '--target', target.id, '--message', id);
  await receiver.waitForOutput(new RegExp(`stored ${id}\nalready have ${id}`));

  await system.json('secret', 'replace', target.id);
  assert.match((await system.run(['target', 'test', target.id])).stdout, /401/);
  assert.deepEqual(await system.database.query('SELECT id, body FROM inbox'), [{ id, body: '{ "id" : 1 }' }]);
});
