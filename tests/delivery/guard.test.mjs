// Every address here is a loopback server that the test started. Other ranges are checked in tests/transport.
import assert from 'node:assert/strict';
import http from 'node:http';
import net from 'node:net';
import { describe, test } from 'node:test';
import { listen, oneTarget, preload, startReceiver, startSystem, statuses } from '../support/index.mjs';

const privateDns = await preload('resolver');
const nothingAllowed = { DEPESCHE_ALLOW_NETWORK: undefined };
const literals = [
  '127.0.0.1',
  '2130706433',
  '0177.0.0.1',
  '0x7f.0.0.1',
  '0x7f000001',
  '127.1',
  '[::ffff:127.0.0.1]',
  '[::ffff:7f00:1]',
];

/** A CONNECT proxy that records what it is asked for, and only ever tunnels to the receiver. */
async function startProxy(t, receiver) {
  const proxy = { tunnels: [] };
  const server = http.createServer().on('connect', (request, client) => {
    proxy.tunnels.push(request.url);
    const upstream = net.connect(receiver.port, receiver.host).on('error', () => client.destroy());
    client.on('close', () => upstream.destroy()).write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(upstream).pipe(client);
  });
  proxy.url = `http://127.0.0.1:${await listen(t, server)}`;
  return proxy;
}

const proxyVariables = ({ url }) => ({
  https_proxy: url,
  HTTPS_PROXY: url,
  all_proxy: url,
  no_proxy: '',
  NO_PROXY: '',
});

async function assertBlocked(system, id, target) {
  const { attempts } = await system.waitForAttempts(id, 1, { target: target.id });
  assert.match(attempts[0].error, /blocked/i, target.url);
}

describe('the address guard', { concurrency: 4 }, () => {
  test('row 10, R5: loopback is refused when saved, however it is spelled', async (t) => {
    const { system, receiver } = await oneTarget(t);
    for (const host of literals) {
      const add = ['target', 'add', '--tenant', 'acme', '--url', `https://${host}:${receiver.port}/`];
      const { code, stderr } = await system.run(add, { env: nothingAllowed });
      assert.ok(code > 0, host);
      assert.match(stderr, /allow-network/, host);
    }
    assert.equal((await system.json('target', 'list')).data.length, 1);
  });

  test('row 10, R4: loopback is refused when connecting, however it is spelled', async (t) => {
    const [system, receiver] = [await startSystem(t), await startReceiver(t)];
    const targets = [];
    for (const [n, host] of [...literals, 'localhost', 'innocent.hooks.test'].entries()) {
      targets.push(await system.addTarget({ url: `https://${host}:${receiver.port}/${n}` }));
    }
    const id = await system.publish();
    system.startWorker({ env: { ...privateDns, ...nothingAllowed } });
    for (const target of targets) await assertBlocked(system, id, target);
    assert.equal(receiver.connections, 0);
  });

  test('R4: allowing one network allows no other', async (t) => {
    const { system, receiver, target } = await oneTarget(t);
    const outside = await startReceiver(t, undefined, { host: '127.0.0.2' });
    const outsideTarget = await system.addTarget({ url: outside.url() });
    const id = await system.publish();
    system.startWorker({ env: { DEPESCHE_ALLOW_NETWORK: '127.0.0.0/31' } });
    await system.waitForState(id, 'delivered', { target: target.id });
    await assertBlocked(system, id, outsideTarget);
    assert.deepEqual([receiver.connections, outside.connections], [1, 0]);
  });

  test('row 9: proxy variables in the environment are ignored', async (t) => {
    const { system, receiver } = await oneTarget(t);
    const proxy = await startProxy(t, receiver);
    system.startWorker({ env: proxyVariables(proxy) });
    await system.waitForState(await system.publish(), 'delivered');
    assert.deepEqual(proxy.tunnels, []);
  });

  test('row 9: with proxy variables in the environment the guard still holds', async (t) => {
    const { system, receiver, target } = await oneTarget(t);
    const proxy = await startProxy(t, receiver);
    system.startWorker({ env: { ...proxyVariables(proxy), ...nothingAllowed } });
    await assertBlocked(system, await system.publish(), target);
    assert.deepEqual([proxy.tunnels, receiver.connections], [[], 0]);
  });

  test('R4: a proxy that was set tunnels to the address we checked, whatever no_proxy says', async (t) => {
    const [system, receiver] = [await startSystem(t), await startReceiver(t)];
    const proxy = await startProxy(t, receiver);
    await system.addTarget({ url: `https://shop.hooks.test:${receiver.port}/` });
    system.startWorker({ args: ['--proxy', proxy.url], env: { ...privateDns, no_proxy: '*' } });
    assert.deepEqual(statuses(await system.waitForAttempts(await system.publish(), 1)), [204]);
    assert.deepEqual(proxy.tunnels, [`127.0.0.1:${receiver.port}`]);
    assert.equal(receiver.requests[0].headers.host, `shop.hooks.test:${receiver.port}`);
  });

  test('R4: a proxy that was set is never asked for a blocked address', async (t) => {
    const [system, receiver] = [await startSystem(t), await startReceiver(t)];
    const proxy = await startProxy(t, receiver);
    const target = await system.addTarget({ url: `https://shop.hooks.test:${receiver.port}/` });
    system.startWorker({ args: ['--proxy', proxy.url], env: { ...privateDns, ...nothingAllowed } });
    await assertBlocked(system, await system.publish(), target);
    assert.deepEqual(proxy.tunnels, []);
  });

  test('D1: a proxy that cannot be reached is our fault, and uses up no attempt', async (t) => {
    const { system } = await oneTarget(t);
    // Ours on 127.0.0.1, so that on 127.0.0.2 it can be nobody's.
    const port = await listen(t, net.createServer());
    const id = await system.publish();
    const worker = system.startWorker({ args: ['--proxy', `http://127.0.0.2:${port}`] });
    await worker.waitForOutput(/holding requests back/);
    await worker.stop();
    system.startWorker();
    assert.deepEqual(statuses(await system.waitForState(id, 'delivered')), [204]);
  });
});
