import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { freePort, oneTarget, projectRoot, waitFor } from '../support/index.mjs';

test('metrics count what happened, name no target or tenant, and are those of the operations page', async (t) => {
  const hangUp = (response) => void response.req.socket.end('not HTTP\r\n\r\n');
  const answer = ({ index }, response) => [204, 204, 502][index] ?? hangUp(response);
  const policy = { retry_delays: '10ms', concurrency: 1 };
  const { system, receiver } = await oneTarget(t, answer, { policy });
  await system.publishMany(3);
  const paused = await system.addTarget({ tenant: 'globex', url: receiver.url('/paused') });
  await system.json('target', 'pause', paused.id);
  await system.publishMany(5, { tenant: 'globex' });
  const address = `127.0.0.1:${await freePort()}`;
  await system.startWorker({ args: ['--metrics-listen', address] }).waitForOutput(/discarded/);

  const scrape = async () => (await fetch(`http://${address}/metrics`)).text();
  await waitFor('the last outcome to be recorded', async () => /^depesche_backlog 5$/m.test(await scrape()));
  const page = await scrape();
  for (const line of [
    'depesche_attempts_total{outcome="success"} 2',
    'depesche_attempts_total{outcome="failure"} 1',
    'depesche_attempts_total{outcome="no_answer"} 1',
    'depesche_connections_total{reused="true"} 2',
    'depesche_delivery_seconds_count 2',
    'depesche_discards_total 1',
    'depesche_targets_throttled 1',
    'depesche_targets_disabled 0',
    'depesche_workers 1',
  ]) {
    assert.ok(page.split('\n').includes(line), `${line} in\n${page}`);
  }
  assert.doesNotMatch(page, /tgt_|acme|globex/);

  const manual = fs.readFileSync(path.join(projectRoot, 'docs/operations.md'), 'utf8');
  assert.deepEqual(new Set(page.match(/(?<=# TYPE )\w+/g)), new Set(manual.match(/\bdepesche_\w+/g)));
});
