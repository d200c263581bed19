import assert from 'node:assert/strict';
import { test } from 'node:test';
import { binary, run, startReceiver, startSystem, temporaryFolder } from '../support/index.mjs';
import { assertRefused, commandNames, fileWith, onPath, projectFile, succeeded } from './support.mjs';

const depesche = (line, options) => run(binary, line.split(' '), options);

async function exampleOf(name) {
  const help = succeeded(await depesche(`${name} --help`));
  assert.match(help, new RegExp(`Usage:\n  depesche ${name}\\b`));
  return help.match(new RegExp(`Example:\n  (depesche ${name}\\b.*)`))[1];
}

test('every command has help with an example, and the example works', async (t) => {
  const system = await startSystem(t);
  const env = onPath({ ...system.env, OLD_KEY: system.env.DEPESCHE_SECRET_KEY });
  env.NEW_KEY = succeeded(await depesche('keygen')).trim();
  const cwd = temporaryFolder();
  const examples = new Map();
  for (const name of await commandNames()) examples.set(name, await exampleOf(name));
  const runExample = async (name) => {
    // The one example that names a database of its own is given ours.
    const line = examples.get(name).replace(/postgresql:\S+/, system.database.url);
    examples.delete(name);
    succeeded(await run('bash', ['-c', line], { env, cwd }));
  };
  for (const endless of ['demo', 'listen', 'worker', 'serve']) assert.ok(examples.delete(endless));

  await runExample('tenant create');
  env.TARGET = (await system.addTarget({ url: (await startReceiver(t)).url() })).id;
  env.MESSAGE = await system.publish();
  const last = ['rekey', 'target remove', 'tenant remove'];
  for (const name of [...examples.keys()]) if (!last.includes(name)) await runExample(name);
  for (const name of last) await runExample(name);
});

test('wrong usage exits with 2 and one line that says what to do', async () => {
  const cases = {
    'tagret list': /unknown command "tagret"; did you mean "target"/,
    'target pasue x': /unknown command "target pasue"; did you mean "pause"/,
    target: /target needs one of: add, list/,
    'target show': /target show needs ID, as in: depesche target show/,
    'target add --tenant acme': /needs --url URL/,
    'target add --tenant acme --url': /--url needs a value/,
    'target list --tenat acme': /unknown option "--tenat"; did you mean "--tenant"/,
    'target list --tenant a --tenant b': /--tenant is given more than once/,
    'target list --limit many': /--limit takes a whole number .*"many"/,
    'target list --limit 0': /--limit takes a whole number from 1/,
    'target list --limit 99999999999': /--limit takes a whole number/,
    'target update x --ordered --unordered': /exclude each other/,
    'tenant show a b': /too many arguments/,
    'publish --tenant a --type b': /give one of BODY, --file, --lines/,
    'publish --tenant a --type b {} --file f': /BODY and --file exclude each other/,
    'replay --missed': /give one of --target, --tenant, --all-targets/,
    'replay --all-targets --missed --all': /--missed and --all exclude each other/,
    'replay --all-targets --all --type=': /--type is empty/,
    'message cancel x --erase=false': /erase/,
    'message list --since yesterday': /--since: a time is .*"yesterday"/,
    'schedule --outage 5': /--outage: a duration is .*"5"/,
    'policy create a --from standard --set timeout': /--set takes KEY=VALUE/,
    'status --log-level loud': /--log-level cannot be "loud"; choose one of/,
    'serve --tls-cert a.pem': /both --tls-cert and --tls-key/,
    'listen --status 99': /from 200 to 599/,
  };
  for (const [line, pattern] of Object.entries(cases)) assertRefused(await depesche(line), 2, pattern);
});

test('S7: a usage error does not repeat what may be a secret', async () => {
  for (const line of [
    'status --secret-kye=hunter2',
    'status --secret-kye hunter2',
    'secret renew x hunter2',
  ]) {
    const { code, stderr } = await depesche(line);
    assert.equal(code, 2);
    assert.doesNotMatch(stderr, /hunter2/);
  }
});

test('with no command the overview goes to standard error; asked for, to standard output', async () => {
  const overview = succeeded(await depesche('--help'));
  assert.deepEqual(await run(binary, []), { code: 2, signal: null, stdout: '', stderr: overview });
  assert.equal(succeeded(await depesche('help target add')), succeeded(await depesche('target add -h')));
  assert.match(succeeded(await depesche('secret --help')), /secret renew[^]*Example:/);
  assert.match(succeeded(await depesche('--version')), /^depesche \d+\.\d+\.\d+\n$/);
});

test('T5: schedule needs no database, and shows which attempt gets through an outage', async () => {
  const text = succeeded(await depesche('schedule --outage 1h'));
  assert.match(text, /^5 +2h +2:35:05 .*gets through$/m);
  assert.match(text, /^10 +24h +75:35:05 /m);
  assert.match(succeeded(await depesche('schedule --policy ryh --outage 1h')), /is discarded/);
});

test('output that cannot be written is a failure', async () => {
  assertRefused(
    await run('sh', ['-c', 'depesche keygen > /dev/full'], { env: onPath() }),
    1,
    /could not be written/,
  );
});

test('docs/commands.md is current', async () => {
  assert.equal(projectFile('docs/commands.md'), succeeded(await depesche('manual markdown')));
});

test('the man page has every command', async () => {
  const page = succeeded(await depesche('manual man')).replaceAll('\\-', '-');
  for (const name of await commandNames()) assert.ok(page.includes(`.SS\n\\&depesche ${name}`), name);
});

test('bash completes commands, verbs and options', async () => {
  const script = fileWith(succeeded(await depesche('completion bash')));
  const complete = async (line) => {
    const program = `source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _depesche; echo "\${COMPREPLY[*]}"`;
    return succeeded(await run('bash', ['-c', program, script, 'depesche', ...line.split(' ')])).trim();
  };
  assert.equal(await complete('te'), 'tenant');
  assert.equal(await complete('secret re'), 'renew replace');
  assert.equal(await complete('--config secret target pa'), 'pause');
  assert.equal(await complete('target resume tgt_1 --re'), '--replay');
  assert.equal(await complete('status --data'), '--database-url');
  assert.equal(await complete('publish --file '), '');
});
