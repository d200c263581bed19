import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startCluster, startReceiver, startSystem, verify, waitFor } from '../support/index.mjs';
import { startSite } from '../support/site.mjs';

const messages = '/v1/tenants/acme/messages';

test('publishing over HTTP', async (t) => {
  const system = await startSystem(t);
  const receiver = await startReceiver(t);
  const target = await system.addTarget({ url: receiver.url() });
  const site = await startSite(system);
  const publish = (body, { query = '', key } = {}) =>
    site.call('POST', `${messages}?type=order.paid${query}`, {
      body,
      headers: key && { 'idempotency-key': key },
    });
  const arrival = (id) => waitFor(id, () => receiver.requests.find((request) => request.id === id));
  const stored = async () => Number(await system.database.value('SELECT count(*) FROM depesche.messages'));

  await t.test('P2: the body arrives byte for byte, up to 1 MiB', async () => {
    for (const body of ['{ "b":1e400,\r\n"b" : "\\u0000ü" }', JSON.stringify('x'.repeat(2 ** 20 - 2))]) {
      const answer = await publish(body);
      assert.equal(answer.status, 202);
      assert.equal(answer.headers.get('cache-control'), 'no-store');
      const request = await arrival(answer.body.id);
      assert.equal(request.body.toString(), body);
      verify(target.secret, request);
    }
  });

  await t.test('P3: envelope=true wraps the body', async () => {
    const { id } = (await publish('[1]', { query: '&envelope=true&occurred_at=2026-03-01T10:00:00%2B01:00' }))
      .body;
    const expected = { id, type: 'order.paid', timestamp: '2026-03-01T09:00:00.000000Z', data: [1] };
    assert.deepEqual(JSON.parse((await arrival(id)).body), expected);
  });

  await t.test('P2: a bad body is refused with the cause, and nothing is stored', async () => {
    const before = await stored();
    for (const [body, status, cause] of [
      ['', 400, /empty/],
      ['{"a":', 400, /json/i],
      ['{}\0', 400, /NUL|UTF/],
      [Buffer.from('"\xff"', 'latin1'), 400, /UTF/],
      ['['.repeat(65) + ']'.repeat(65), 400, /64 levels/],
      ['['.repeat(500_000), 400, /64 levels/],
      [JSON.stringify('x'.repeat(2 ** 20)), 413, /1 MiB/],
      [Buffer.alloc(2 ** 24 + 1), 413, /exceeds/],
    ]) {
      const answer = await publish(body);
      assert.deepEqual(
        [answer.status, answer.headers.get('content-type')],
        [status, 'application/problem+json'],
      );
      assert.match(answer.body.detail, cause);
    }
    assert.equal(await stored(), before);
  });

  await t.test('P5: concurrent requests with one Idempotency-Key make one message', async () => {
    const answers = await Promise.all(Array.from({ length: 20 }, () => publish('{"n": 1}', { key: 'once' })));
    assert.deepEqual(
      new Set(answers.map(({ status, body }) => `${status} ${body.id}`)),
      new Set([`202 ${answers[0].body.id}`]),
    );
    assert.equal((await publish('{"n": 2}', { key: 'once' })).status, 409);
  });

  await t.test('concurrent requests share commits, and each gets the id of its own message', async () => {
    const answers = await Promise.all(Array.from({ length: 200 }, (_, n) => publish({ shared: n })));
    for (const [shared, { body }] of answers.entries()) {
      assert.deepEqual(JSON.parse((await arrival(body.id)).body), { shared });
    }
    const commits = await system.database.value(
      `SELECT count(DISTINCT xmin::text) FROM depesche.messages WHERE position('shared' IN body) > 0`,
    );
    assert.ok(commits < answers.length, `${commits} commits`);
  });

  await t.test('a bad request never fails its neighbours, nor doubles them', async () => {
    const before = await stored();
    const kinds = [
      [202, () => publish('{}')],
      [400, () => publish('{')],
      [202, () => publish('[]')],
      [404, () => site.call('POST', '/v1/tenants/nobody/messages?type=a', { body: {} })],
      [401, () => site.call('POST', `${messages}?type=a`, { body: {}, key: 'wrong' })],
    ];
    const requests = Array.from({ length: 30 }, () => kinds).flat();
    const answers = await Promise.all(requests.map(([, send]) => send()));
    assert.deepEqual(
      answers.map(({ status }) => status),
      requests.map(([status]) => status),
    );
    assert.equal(await stored(), before + 60);
  });

  await t.test(
    "P5: a duplicate waits for the first one's transaction, and holds up no other request",
    async () => {
      const backend = await system.database.connect();
      await backend.query('BEGIN');
      const { rows } = await backend.query(
        `SELECT depesche.publish('acme', 'order.paid', '{}', idempotency_key => 'held') AS id`,
      );
      const duplicate = publish('{}', { key: 'held' });
      await waitFor('the duplicate to wait', () =>
        system.database.value(
          `SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`,
        ),
      );
      assert.equal((await publish('{}')).status, 202);
      await backend.query('COMMIT');
      assert.equal((await duplicate).body.id, rows[0].id);
    },
  );

  await t.test(
    'bulk publishing is all or nothing, names the bad line, and can be repeated with a key',
    async () => {
      const bulk = (body) =>
        site.call('POST', `${messages}/bulk?type=a`, { body, headers: { 'idempotency-key': 'bulk' } });
      const before = await stored();
      assert.match((await bulk('1\n2\n{\n')).body.detail, /line 3/);
      assert.equal(await stored(), before);
      for (const lines of ['\ufeff1\r\n\r\n2\r\n3', '1\n2\n3\n']) {
        assert.deepEqual((await bulk(lines)).body, { published: 3 });
      }
      assert.equal(await stored(), before + 3);
    },
  );
});

test('a database outage is a 503, every 202 survives it, and the server carries on afterwards', async (t) => {
  const cluster = await startCluster(t);
  const system = await startSystem(t, { cluster });
  await system.addTarget({ url: (await startReceiver(t)).url() });
  const site = await startSite(system, { args: ['--no-worker'] });
  const { cookie } = await site.signIn('acme', 'owner');
  const publish = () => site.call('POST', `${messages}?type=a`, { body: {} });

  const accepted = [];
  const publishUntilRefused = async () => {
    for (;;) {
      const answer = await publish();
      if (answer.status !== 202) return answer;
      accepted.push(answer.body.id);
    }
  };
  const publishers = Promise.all(Array.from({ length: 16 }, publishUntilRefused));
  await waitFor('some messages', () => accepted.length > 100);
  await cluster.crash();
  for (const answer of [
    ...(await publishers),
    await site.call('GET', '/v1/tenants'),
    await site.call('GET', '/healthz'),
  ]) {
    assert.deepEqual([answer.status, answer.headers.get('retry-after')], [503, '1']);
    assert.doesNotMatch(answer.body.detail, new RegExp(cluster.port));
  }
  const page = await site.visit('GET', '/portal/acme/targets', { cookie });
  assert.equal(page.status, 503);
  assert.match(page.text, /Temporarily unavailable/);

  await cluster.start();
  const kept = await system.database.value(
    'SELECT array_agg(depesche.message_id_text(id)) FROM depesche.messages',
  );
  assert.deepEqual(
    accepted.filter((id) => !kept.includes(id)),
    [],
  );

  // Now with several pooled connections, which a restart breaks while they are idle.
  const manyCalls = () =>
    Promise.all(Array.from({ length: 10 }, () => [publish(), site.call('GET', '/v1/tenants')]).flat());
  await manyCalls();
  await cluster.stop();
  await cluster.start();
  assert.deepEqual(new Set((await manyCalls()).map(({ status }) => status)), new Set([200, 202]));
});
