import assert from 'node:assert/strict';
import { test } from 'node:test';
import { freePort, oneTarget, startSystem } from '../support/index.mjs';
import { assertRefused, fileWith, succeeded } from './support.mjs';

const publish = ['publish', '--tenant', 'acme', '--type', 'a.b'];
const jsonOfSize = (bytes) => `"${'x'.repeat(bytes - 2)}"`;

const tables = ['tenants', 'targets', 'messages', 'queue', 'policies', 'settings', 'audit_log'];
const everythingStored = (system) =>
  Promise.all(tables.map((table) => system.database.value(`SELECT json_agg(t) FROM depesche.${table} t`)));

test('bad input gets one line that names the cause, exits with 1 and changes nothing', async (t) => {
  const { system, target, receiver } = await oneTarget(t);
  const add = ['target', 'add', '--tenant', 'acme', '--url'];
  const policy = ['policy', 'create', 'mine', '--from', 'standard', '--set'];
  const before = await everythingStored(system);
  for (const [words, pattern] of [
    [[...publish, '{"a": }'], /JSON/i],
    [[...publish, ''], /empty/],
    [[...publish, '['.repeat(65) + ']'.repeat(65)], /64 levels/],
    [[...publish, '--file', fileWith(jsonOfSize(2 ** 20 + 1))], /1 MiB/],
    [[...publish, '--file', '/dev/zero'], /1 MiB/],
    [[...publish, '--lines', '/dev/zero'], /line 1\b.*1 MiB/],
    [[...publish, '--file', fileWith(Buffer.from('"gr\xfcn"', 'latin1'))], /UTF-?8/],
    [[...publish, '--file', fileWith('{}\0')], /NUL|JSON|0x00/i],
    [[...publish, '--lines', fileWith(Buffer.from('\ufeff{}\n', 'utf16le'))], /UTF-16/],
    [[...publish, '--lines', '/no/such'], /--lines "\/no\/such": No such file/],
    [[...publish, '{}', '--environment', 'sandbox'], /unknown environment "sandbox"/],
    [['publish', '--tenant', 'nobody', '--type', 'a.b', '{}'], /unknown tenant "nobody"/],
    [['publish', '--tenant', 'acme', '--type', 'a b', '{}'], /event type .*"a b"/],
    [[...add, 'http://example.org'], /https/],
    [[...add, 'https://example.org:99999'], /port/i],
    [[...add, receiver.url(), '--header', 'X-A: 1\r\nX-B: 2'], /header/i],
    [[...add, receiver.url(), '--secret', 'whsec_!'], /secret must be/],
    [[...add, receiver.url(), '--policy', 'standrad'], /"standrad"/],
    [['tenant', 'create', 'b', '--owner-email', 'b@b.example\nBcc: c@c.example'], /mail address/],
    [['tenant', 'create', 'acme', '--owner-email', 'b@b.example'], /"acme"/],
    [['target', 'update', target.id, '--header-file', fileWith('\n')], /has no header/],
    [['target', 'pause', 'tgt_nothing'], /"tgt_nothing"/],
    [['message', 'show', 'msg_nothing'], /"msg_nothing"/],
    [['message', 'list', '--state', 'discraded'], /did you mean "discarded"/],
    [['secret', 'renew', target.id, '--secret-file', fileWith('')], /secret must be/],
    [['replay', '--target', target.id, '--all', '--since', '30d', '--until', '20d'], /retention|kept/],
    [[...policy, 'retry_delays=5s,0s'], /retry_delays/],
    [[...policy, 'timeout=100h'], /timeout .* deadline/],
    [[...policy, 'timeuot=1s'], /did you mean "timeout"/],
    [['setting', 'set', 'retention', 'forever'], /duration .*"forever"/],
  ]) {
    assertRefused(await system.run(words), 1, pattern);
  }
  assert.deepEqual(await everythingStored(system), before);
});

test('no database, an unmigrated one and a missing key each say what to do', async (t) => {
  const system = await startSystem(t, { migrate: false });
  const nowhere = `postgresql://user:hunter2@127.0.0.1:${await freePort()}/none`;
  for (const words of [['status'], ['worker'], [...publish, '{}']]) {
    assertRefused(
      await system.run(words, { env: { DEPESCHE_DATABASE_URL: undefined } }),
      1,
      /--database-url/,
    );
    assertRefused(await system.run([...words, '--database-url', nowhere]), 1, /^(?!.*hunter2).*refused/);
    assertRefused(await system.run(words), 1, /depesche migrate/);
  }
  const doctor = await system.run(['doctor']);
  assert.equal(doctor.code, 1);
  assert.match(doctor.stdout, /FAILED +schema[^]*Fix: .*depesche migrate/i);

  succeeded(await system.run(['migrate']));
  await system.ensureTenant('acme');
  for (const words of [['worker'], ['target', 'add', '--tenant', 'acme', '--url', 'https://127.0.0.1/']]) {
    assertRefused(await system.run(words, { env: { DEPESCHE_SECRET_KEY: undefined } }), 1, /keygen/);
    assertRefused(await system.run([...words, '--secret-key', 'hunter2']), 1, /^(?!.*hunter2).*base64/);
  }
});

test('P2: a body arrives as it was typed or saved, up to exactly 1 MiB', async (t) => {
  const { system } = await oneTarget(t);
  const stored = async (words, input) => {
    const id = succeeded(await system.run([...publish, ...words], { input })).trim();
    return (await system.json('message', 'show', id)).body;
  };
  for (const body of ['{}', '[1,2]', '[[11]]', '-1', '"--json"', '{ "a": 1e400, "a": "\\u0000ü" }']) {
    assert.equal(await stored([body]), body);
  }
  assert.equal(await stored(['--file', '-'], '\ufeff{\r\n  "a": 1\r\n}\r\n'), '{\r\n  "a": 1\r\n}\r\n');
  assert.equal(await stored(['--file', fileWith(`\ufeff${jsonOfSize(2 ** 20)}`)]), jsonOfSize(2 ** 20));
});

test('--lines reads a byte-order mark, CRLF and blank lines like a clean file', async (t) => {
  const { system } = await oneTarget(t);
  for (const input of [
    '{"n":1}\n{"n":2}\n',
    '{"n":1}\n{"n":2}',
    '\ufeff{"n":1}\r\n\r\n  \r\n{"n":2}\r\n\r\n',
  ]) {
    assert.deepEqual(await system.json(...publish, '--lines', fileWith(input)), { published: 2 });
    assert.equal(
      succeeded(await system.run([...publish, '--lines', '-'], { input })),
      'Published 2 messages.\n',
    );
  }
  const bodies = await system.database.query(
    "SELECT convert_from(body, 'UTF8') AS body, count(*)::int FROM depesche.messages GROUP BY 1 ORDER BY 1",
  );
  assert.deepEqual(bodies, [
    { body: '{"n":1}', count: 6 },
    { body: '{"n":2}', count: 6 },
  ]);
});

test('--lines is all or nothing, and names the bad line as an editor counts it', async (t) => {
  const { system } = await oneTarget(t);
  const input = `\n${'{"n": 1}\n'.repeat(20_000)}{"n": oops}\n{"n": 2}\n`;
  assertRefused(await system.run([...publish, '--lines', '-'], { input }), 1, /line 20002\b/);
  assert.deepEqual((await system.json('message', 'list')).data, []);
});
