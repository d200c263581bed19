import assert from 'node:assert/strict';
import os from 'node:os';
import { describe, test } from 'node:test';
import { deliverOne, oneTarget, preload, startReceiver, startSystem, statuses } from '../support/index.mjs';

const privateDns = await preload('resolver');
const hasIpv6 = Object.values(os.networkInterfaces())
  .flat()
  .some(({ address }) => address === '::1');

/** The request that a target with this URL gets, from a worker in the C locale. */
async function requestTo(t, makeUrl, host) {
  const [system, receiver] = [await startSystem(t), await startReceiver(t, undefined, { host })];
  await system.addTarget({ url: makeUrl(receiver.port) });
  system.startWorker({ env: { ...privateDns, LC_ALL: 'C' } });
  assert.deepEqual(statuses(await system.waitForAttempts(await system.publish(), 1)), [204]);
  return receiver.requests[0];
}

describe('URLs and custom headers', { concurrency: 4 }, () => {
  test('row 11: an IPv6 literal works', { skip: !hasIpv6 && 'no IPv6 on loopback' }, async (t) => {
    const request = await requestTo(t, (port) => `https://[::1]:${port}/hook`, '::1');
    assert.match(request.headers.host, /^\[::1\]:/);
  });

  test('row 11: umlauts work in the host and the path', async (t) => {
    const request = await requestTo(t, (port) => `https://bücher.hooks.test:${port}/bücher`);
    assert.match(request.headers.host, /^xn--bcher-kva\.hooks\.test:/);
    assert.equal(decodeURI(request.path), '/bücher');
  });

  test('row 11: capitals and surrounding spaces work, and the path keeps its own', async (t) => {
    const request = await requestTo(t, (port) => ` HTTPS://SHOP.Hooks.Test:${port}/Hook?Token=a%2Fb \n`);
    assert.equal(request.path, '/Hook?Token=a%2Fb');
  });

  test('row 11, R5: a URL that cannot work is refused with the cause', async (t) => {
    const { system } = await oneTarget(t);
    for (const [url, cause] of [
      ['https://user:hunter2@shop.hooks.test/', /credentials|user name|password/i],
      ['https://shop.hooks.test/a b', /space/i],
      ['https://shop.hooks.test:99999/', /port/i],
      ['https://shop.hooks.test:0/', /port/i],
      ['http://shop.hooks.test/', /https/i],
      ['shop.hooks.test/hook', /https/i],
      ['https://', /host/i],
    ]) {
      const add = ['target', 'add', '--tenant', 'acme', '--url', url];
      const { code, stderr } = await system.run(add, { env: privateDns });
      assert.ok(code > 0, url);
      assert.match(stderr, cause);
      assert.doesNotMatch(stderr, /hunter2/);
    }
    assert.equal((await system.json('target', 'list')).data.length, 1);
  });

  test('R5: a custom header cannot break a line or replace one of ours', async (t) => {
    const { system, receiver } = await oneTarget(t);
    const add = ['target', 'add', '--tenant', 'acme', '--url', receiver.url('/other'), '--header'];
    const ours = [
      'Webhook-Id',
      'webhook-signature',
      'Content-Type',
      'Content-Length',
      'Host',
      'Transfer-Encoding',
    ];
    for (const header of [
      'X-A: 1\r\nX-B: 2',
      'X-A: 1\nX-B: 2',
      'X A: 1',
      ...ours.map((name) => `${name}: 1`),
    ]) {
      const { code, stderr } = await system.run([...add, header]);
      assert.ok(code > 0, header);
      assert.match(stderr, /header/i);
    }
  });

  test("R5: a custom header's value is sent but never shown, even where a response echoes it", async (t) => {
    const token = 'sesame-4711-open';
    const echoes = [`you sent Bearer ${token}`, `bad token ${token}`, `${'x'.repeat(1005)}Bearer ${token}`];
    const { system, receiver, target, delivery, worker } = await deliverOne(
      t,
      ({ index }) => ({ status: 401, body: echoes[index] }),
      { policy: { retry_delays: '10ms,10ms' }, args: ['--header', `Authorization: Bearer ${token}`] },
    );
    assert.equal(receiver.requests[0].headers.authorization, `Bearer ${token}`);
    assert.match(delivery.attempts[0].response, /^you sent/);
    const shown = [delivery, await system.json('target', 'show', target.id), await system.json('audit')];
    assert.doesNotMatch(JSON.stringify(shown) + worker.output, /sesame/);
  });

  test("R5: a worker's log shows no URL's path or query", async (t) => {
    const [system, receiver] = [await startSystem(t), await startReceiver(t, () => 410)];
    const target = await system.addTarget({ url: receiver.url('/sesame?token=sesame') });
    const worker = system.startWorker();
    await system.waitForState(await system.publish(), 'missed');
    await worker.waitForOutput(new RegExp(target.id));
    assert.doesNotMatch(worker.output, /sesame/);
  });
});
