import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';
import { binary, oneTarget, run, startSystem } from '../support/index.mjs';
import { assertRefused, fileWith, projectFile, succeeded } from './support.mjs';

const newKey = () => randomBytes(32).toString('base64');

test('a flag beats a variable, which beats the file; an empty variable is not set', async (t) => {
  const system = await startSystem(t);
  const config = fileWith('actor = file\n');
  let tenants = 0;
  const actorWith = async (flags, env) => {
    const id = `tenant-${++tenants}`;
    succeeded(await system.run([...flags, 'tenant', 'create', id, '--owner-email', 'a@b.example'], { env }));
    return (await system.json('audit', '--tenant', id)).data[0].actor;
  };
  assert.equal(
    await actorWith(['--config', config, '--actor', 'flag'], { DEPESCHE_ACTOR: 'variable' }),
    'flag',
  );
  assert.equal(await actorWith(['--config', config], { DEPESCHE_ACTOR: 'variable' }), 'variable');
  assert.equal(await actorWith([], { DEPESCHE_CONFIG: config, DEPESCHE_ACTOR: '' }), 'file');
  assert.match(await actorWith([]), /^cli:.+/);
});

test('settings and --json are accepted anywhere on the line', async (t) => {
  const { database } = await startSystem(t);
  for (const position of [0, 1, 2, 3]) {
    const words = ['policy', 'show', 'ryh'];
    words.splice(position, 0, '--json', '--database-url', database.url);
    assert.equal(JSON.parse(succeeded(await run(binary, words))).name, 'ryh');
  }
});

test('a configuration file reads the same however it was saved', async (t) => {
  const { system, target } = await oneTarget(t);
  const { hostname, port } = new URL(system.database.url);
  const url = `host=${hostname} port=${port} user=postgres dbname=${system.database.name} password=a#b,c;d`;
  const key = system.env.DEPESCHE_SECRET_KEY;
  for (const text of [
    `database-url = ${url}\nsecret-key = ${key}`,
    `\ufeff# ours\r\n\r\n  database-url=${url}  \r\n; theirs\r\nproxy =\r\nsecret-key\t=\t${key}\r\n\r\n`,
    `# ours\rdatabase-url = ${url}\rsecret-key = ${key}\r`,
    `database-url\u00a0=\u00a0${url}\nsecret-key =\u00a0${key}\u00a0\n`,
    `DEPESCHE_DATABASE_URL="${url}"\nsecret_key='${key}'\n`,
    `database-url = ${url}\nsecret-key-file = ${fileWith(`\ufeff${key}\r\n`)}\n`,
  ]) {
    const shown = await run(binary, ['secret', 'show', target.id, '--config', fileWith(text)]);
    assert.equal(succeeded(shown), `${target.secret}\n`);
  }
});

test('a wrong configuration file is refused with the cause, and without its secrets', async () => {
  const key = newKey();
  for (const [text, pattern] of [
    ['databse-url = x', /unknown setting "databse-url"; did you mean "database-url"/],
    ['\r\nproxy\r\n', /line 2/],
    ['proxy = a\nproxy = b', /line 2: duplicate/],
    ['ca-file = a\nca_file = b', /ca-file is set twice/],
    ['actor = me # who else', /comment after actor on a line of its own/],
    ['[main]\nproxy = a', /no sections/],
    [Buffer.from('\ufeffproxy = a', 'utf16le'), /UTF-16; save it as UTF-8/],
    [key, /unknown setting/],
  ]) {
    const result = await run(binary, ['status', '--config', fileWith(text)]);
    assertRefused(result, 1, pattern);
    assert.ok(!result.stderr.includes(key.slice(0, 16)));
  }
  assertRefused(await run(binary, ['status', '--config', '/no/such']), 1, /"\/no\/such": No such file/);
  assertRefused(await run(binary, ['status', '--config', '/']), 1, /Is a directory/);
});

test('a key and a key file are one setting: the stronger source wins', async (t) => {
  const { system, target } = await oneTarget(t);
  const show = ['secret', 'show', target.id, '--secret-key-file', fileWith(system.env.DEPESCHE_SECRET_KEY)];
  succeeded(await system.run(show, { env: { DEPESCHE_SECRET_KEY: newKey() } }));
  assertRefused(await system.run([...show, '--secret-key', newKey()]), 2, /keep one/);
});

test('S7: after rekey the new key alone opens the secrets', async (t) => {
  const { system, target } = await oneTarget(t);
  const key = newKey();
  const rekeyed = await system.json('rekey', '--secret-key', `${key},${system.env.DEPESCHE_SECRET_KEY}`);
  assert.deepEqual(rekeyed, { reencrypted: 1 });
  assert.equal((await system.json('secret', 'show', target.id, '--secret-key', key)).secret, target.secret);
  assertRefused(await system.run(['secret', 'show', target.id]), 1, /key/);
});

test('logs are one JSON object a line on request, and --log-level filters them', async (t) => {
  const system = await startSystem(t);
  const logOf = async (...flags) => {
    const worker = system.startWorker({
      args: ['--log-format', 'json', '--metrics-listen', '127.0.0.1:0', ...flags],
    });
    while ((await system.json('status')).workers.length === 0) assert.equal(worker.exit, undefined);
    assert.deepEqual(await worker.stop('SIGINT'), { code: 0, signal: null });
    return worker.stderr.split('\n').slice(0, -1).map(JSON.parse);
  };
  const line = (await logOf()).find(({ message }) => message.startsWith('metrics on'));
  assert.equal(line.level, 'info');
  assert.ok(Date.parse(line.time) > 0);
  assert.deepEqual(await logOf('--log-level', 'error'), []);
});

test('the documentation has every setting, and each line of the sample file is one', async () => {
  const help = succeeded(await run(binary, ['--help']));
  for (const [, flag] of help.split('Settings:')[1].matchAll(/^ {2}(--\S+)/gm)) {
    assert.ok(projectFile('docs/configuration.md').includes(`\`${flag}\``), flag);
  }
  const uncommented = projectFile('packaging/depesche.conf').replace(/^#(?=\S)/gm, '');
  succeeded(await run(binary, ['schedule', '--config', fileWith(uncommented), '--secret-key', newKey()]));
});
