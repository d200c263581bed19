import assert from 'node:assert/strict';
import { test } from 'node:test';
import { deliverOne, inTurn, oneTarget, postgresProgram, run, startSystem } from '../support/index.mjs';
import { fileWith, onTerminal, succeeded } from './support.mjs';

const rfc3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/;
const fields = (object, ...names) => Object.fromEntries(names.map((name) => [name, object[name]]));

test('--json has the documented fields', async (t) => {
  const { system, target, receiver, id } = await deliverOne(t, inTurn(500, 204), {
    policy: { retry_delays: '10ms' },
  });
  assert.match(target.id, /^tgt_\w+$/);
  assert.match(target.secret, /^whsec_/);
  const shown = await system.json('target', 'show', target.id);
  assert.deepEqual(fields(shown, 'id', 'tenant', 'url', 'state', 'throttled', 'secret'), {
    id: target.id,
    tenant: 'acme',
    url: receiver.url(),
    state: 'active',
    throttled: false,
    secret: undefined,
  });

  const message = await system.json('message', 'show', id);
  assert.deepEqual(fields(message, 'id', 'type'), { id, type: 'tender.published' });
  const [{ attempts, ...delivery }] = message.deliveries;
  assert.deepEqual(fields(delivery, 'target', 'state', 'next_attempt_at'), {
    target: target.id,
    state: 'delivered',
    next_attempt_at: null,
  });
  assert.deepEqual(attempts.map(({ status, error }) => [status, error]).flat(), [500, null, 204, null]);
  assert.match(attempts[0].started_at, rfc3339);
  assert.equal(typeof attempts[0].duration_ms, 'number');

  assert.equal((await system.json('secret', 'show', target.id)).secret, target.secret);
  assert.match((await system.json('publish', '--tenant', 'acme', '--type', 'a.b', '{}')).id, /^msg_\w+$/);
  assert.equal((await system.json('replay', '--target', target.id, '--message', id)).queued, 1);
  assert.equal(typeof (await system.json('api-key', 'create', 'backend')).key, 'string');
  const link = await system.json(
    'portal-link',
    '--tenant',
    'acme',
    '--role',
    'viewer',
    '--base-url',
    'https://a.example',
  );
  assert.match(link.url, /^https:\/\/a\.example\/./);
  for (const list of [
    'tenant list',
    'target list',
    'message list',
    'policy list',
    'api-key list',
    'setting list',
    'audit',
  ]) {
    const page = await system.json(...list.split(' '));
    assert.ok(page.data.length > 0, list);
    assert.equal(page.next_cursor, null);
  }
});

test('message show tells people every attempt and its answer', async (t) => {
  const answers = inTurn({ status: 503, body: 'back soon' }, 204);
  const { system, target, id } = await deliverOne(t, answers, { policy: { retry_delays: '10ms' } });
  const text = succeeded(await system.run(['message', 'show', id]));
  assert.match(
    text,
    new RegExp(`To ${target.id}: delivered\n.*\n  1 .* 503 Service Unavailable +back soon\n  2 .* 204 `),
  );
});

test('target flags reach the target, and update changes only what it names', async (t) => {
  const secret = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;
  const headers = fileWith('\ufeffX-B: 2\r\n\r\n');
  const args = ['--events', 'a.*, b', '--events', 'c', '--header', 'X-A: 1,2', '--header-file', headers];
  args.push(
    '--secret-file',
    fileWith(`${secret}\r\n`),
    '--rate-limit',
    '5',
    '--ordered',
    '--description',
    'ERP',
  );
  const { system, target, receiver } = await oneTarget(t, undefined, { args });
  const settingsOf = (shown) =>
    Object.values(fields(shown, 'events', 'rate_limit', 'ordered', 'description'));
  const update = async (...flags) => settingsOf(await system.json('target', 'update', target.id, ...flags));
  const sentHeaders = async () => {
    await system.json('target', 'test', target.id);
    return Object.values(fields(receiver.requests.at(-1).headers, 'x-a', 'x-b'));
  };
  assert.equal(target.secret, secret);
  assert.deepEqual(await update('--rate-limit', '6'), [['a.*', 'b', 'c'], 6, true, 'ERP']);
  assert.deepEqual(await sentHeaders(), ['1,2', '2']);
  const cleared = await update(
    '--description=',
    '--unordered',
    '--no-headers',
    '--rate-limit=0',
    '--events',
    '*',
  );
  assert.deepEqual(cleared, [['*'], null, false, '']);
  assert.deepEqual(await sentHeaders(), [undefined, undefined]);
});

test('Y5: target test reports the answer, and exits with 1 unless it is 2xx', async (t) => {
  const { system, target } = await oneTarget(t, () => 404);
  const { code, stdout } = await system.run(['target', 'test', target.id]);
  assert.match(stdout, /Answer +404 Not Found/);
  assert.equal(code, 1);
});

test('--limit can exceed a page, and --cursor continues', async (t) => {
  const { system } = await oneTarget(t);
  const ids = await system.publishMany(1100);
  const first = await system.json('message', 'list', '--limit', '1050');
  const rest = await system.json('message', 'list', '--limit', '1050', '--cursor', first.next_cursor);
  assert.equal(first.data.length, 1050);
  assert.deepEqual([...first.data, ...rest.data].map(({ id }) => id).sort(), ids.sort());
});

test("users' text cannot steer a terminal", async (t) => {
  const hostile = 'A\x1b]0;x\x07\x1b[2J\u009b31m\u202e\r\nZ';
  const { system, id } = await deliverOne(t, () => ({ status: 500, body: hostile }), {
    policy: { retry_delays: '1ms' },
  });
  await system.database.query("UPDATE depesche.tenants SET name = $1 WHERE public_id = 'acme'", [hostile]);
  const withBody = await system.publish({ body: '"A\u009b31m\u202eZ"' });
  for (const words of [
    ['tenant', 'list'],
    ['tenant', 'show', 'acme'],
    ['tenant', 'show', 'acme', '--json'],
    ['tenant', 'show', hostile],
    [hostile],
    ['message', 'show', id],
    ['message', 'show', withBody],
  ]) {
    const { stdout, stderr } = await system.run(words);
    assert.match(stdout + stderr, /A.*\\u009b31m.*Z/);
    assert.doesNotMatch(stdout + stderr, /[^\n -~]/);
  }
});

test('confirmation is asked only on a terminal, and a no changes nothing', async (t) => {
  const system = await startSystem(t);
  const tenants = async () =>
    (await system.json('tenant', 'list')).data.map(({ id }) => id).filter((id) => id.length === 1);
  for (const id of ['a', 'b', 'c', 'd']) await system.ensureTenant(id);

  const declined = await onTerminal('depesche tenant remove a', system.env, '\n');
  assert.match(declined.stdout, /Erase the tenant a .*\[y\/N\][^]*nothing was changed/);
  assert.equal(declined.code, 1);
  succeeded(await onTerminal('depesche tenant remove b', system.env, 'y\n'));
  assert.doesNotMatch(succeeded(await onTerminal('depesche tenant remove c --yes', system.env)), /y\/N/);
  succeeded(await system.run(['tenant', 'remove', 'd']));
  assert.deepEqual(await tenants(), ['a']);
});

test('Y4: on a terminal a replay gives the count first, then shows progress', async (t) => {
  const { system, target, worker } = await deliverOne(t);
  await worker.stop();
  const screen = succeeded(
    await onTerminal(`depesche replay --target ${target.id} --all`, system.env, 'y\n'),
  );
  assert.match(screen, /Queue 1 delivery again\?[^]*\[[#.]{30}\] +\d+%[^]*Queued 1 delivery\./);
});

test('migrate --print gives a schema that works, to an owner who is no superuser', async (t) => {
  const system = await startSystem(t, { migrate: false });
  const { name, url } = system.database;
  await system.database.query(`CREATE ROLE ${name} LOGIN; ALTER DATABASE ${name} OWNER TO ${name}`);
  system.env.DEPESCHE_DATABASE_URL = url.replace('postgres@', `${name}@`);
  const input = succeeded(
    await system.run(['migrate', '--print'], { env: { DEPESCHE_DATABASE_URL: undefined } }),
  );
  succeeded(
    await run(
      postgresProgram('psql'),
      ['-X1', '-f-', '-vON_ERROR_STOP=1', system.env.DEPESCHE_DATABASE_URL],
      { input },
    ),
  );
  assert.match(succeeded(await system.run(['migrate'])), /already at version/);
  await system.json('tenant', 'create', 'acme', '--owner-email', 'owner@acme.example');
  assert.match((await system.json('publish', '--tenant', 'acme', '--type', 'a.b', '{}')).id, /^msg_/);
});
