import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sleep, verify, waitFor } from '../support/index.mjs';
import { deliveredIds, oneTargetWithMail, stateOf } from './helpers.mjs';

test('a receiver goes down, its owner is told twice, resumes and replays, and gets every message', async (t) => {
  const policy = { retry_delays: '20ms,40ms', disable_after: '2s' };
  const { system, receiver, target, smtp } = await oneTargetWithMail(t, () => 204, { policy });
  await system.json('setting', 'set', 'digest_interval', '1s');
  system.startWorker();
  system.startWorker();
  const published = await system.publishMany(3);
  await system.waitUntilDrained();

  receiver.answer = () => 503;
  const discarded = await system.publishMany(5);
  published.push(...discarded);
  for (const id of discarded) assert.equal((await system.waitForState(id, 'discarded')).attempts.length, 3);
  await waitFor('the digest', () =>
    discarded.every((id) => smtp.mails.some(({ text }) => text.includes(id))),
  );
  assert.equal(await stateOf(system, target), 'active');

  const notices = () => smtp.mails.filter(({ subject }) => subject.includes('disabled'));
  while ((await stateOf(system, target)) === 'active') {
    published.push(await system.publish());
    await sleep(200);
  }
  await waitFor('the notice', () => notices().length > 0);
  assert.deepEqual(notices()[0].recipients, ['owner@acme.example']);
  assert.match(notices()[0].text, /503/);
  published.push(await system.publish());
  await system.waitForState(published.at(-1), 'missed');

  receiver.answer = () => 204;
  await system.json('target', 'resume', target.id, '--replay');
  await system.waitUntilDrained();
  assert.deepEqual(deliveredIds(receiver), published.sort());
  for (const request of receiver.requests) verify(target.secret, request);
  assert.equal(notices().length, 1);
});
