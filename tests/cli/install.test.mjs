// What `cmake --install` and CPack make of this build. packaging/check-install starts from a fresh clone.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, test } from 'node:test';
import { binary, oneTarget, projectRoot, run, start, temporaryFolder, verify } from '../support/index.mjs';
import { succeeded } from './support.mjs';

const buildFolder = path.dirname(binary);
const prefix = temporaryFolder();
const example = path.join(prefix, 'share/doc/depesche/examples/tender-backend');
const cmake = async (...args) => succeeded(await run('cmake', args));

async function assertBackendDelivers(t, program) {
  const { system, receiver, target } = await oneTarget(t);
  // Its input stays open, as it would for a backend that is running.
  const script = 'exec "$0" acme < <(echo "Street lighting"; exec tail --pid $$ -s 0.1 -f /dev/null)';
  const backend = start(t, 'bash', ['-c', script, program], { env: system.env });
  const [id] = await backend.waitForOutput(/msg_\w+/);
  const [request] = await receiver.waitForRequests(1);
  verify(target.secret, request);
  assert.equal(request.id, id);
  assert.deepEqual(JSON.parse(request.body), { id: 1, title: 'Street lighting' });

  const refused = await run(program, ['nobody'], { env: system.env, input: 'Lost\n' });
  assert.match(refused.stderr, /not stored: unknown tenant "nobody"/);
  assert.equal(refused.code, 0);
  assert.equal(await system.database.value('SELECT count(*)::int FROM tenders'), 1);
}

// A program without the sanitizer cannot load a library that was built with it.
describe('an installation', { skip: process.env.TEST_SANITIZER !== undefined }, () => {
  before(() => cmake('--install', buildFolder, '--prefix', prefix));

  test('find_package builds the C++ example, which publishes and delivers', async (t) => {
    const build = temporaryFolder();
    await cmake('-S', example, '-B', build, '-G', 'Ninja', `-DCMAKE_PREFIX_PATH=${prefix}`);
    await cmake('--build', build);
    await assertBackendDelivers(t, path.join(build, 'tender-backend'));
  });

  test('so does pkg-config', async (t) => {
    const pcFile = execFileSync('find', [prefix, '-name', 'depesche.pc'], { encoding: 'utf8' }).trim();
    const program = path.join(temporaryFolder(), 'backend');
    const compile = `export PKG_CONFIG_PATH="$2:$PKG_CONFIG_PATH"
      \${CXX:-c++} -std=c++20 "$0" -o "$1" $LDFLAGS $(pkg-config --cflags --libs depesche libpqxx) -Wl,-rpath,"$2/.."`;
    succeeded(
      await run('sh', ['-c', compile, path.join(example, 'main.cpp'), program, path.dirname(pcFile)]),
    );
    await assertBackendDelivers(t, program);
  });

  test('the library calls nothing that handles a signal, ends the process or prints', async () => {
    const library = execFileSync('find', [prefix, '-name', 'libdepesche.so'], { encoding: 'utf8' }).trim();
    const imports = succeeded(await run('nm', ['--dynamic', '--undefined-only', '--demangle', library]));
    assert.match(imports, /\bPQfinish\b/);
    assert.doesNotMatch(imports, / (sigaction|signal|_?exit|stdout|stderr|std::(cout|cerr|clog))\b/);
  });

  test('add_subdirectory offers the library alone, and leaves the build type to its parent', async () => {
    const build = temporaryFolder();
    await cmake('-S', example, '-B', build, '-G', 'Ninja', `-DDEPESCHE_SOURCE=${projectRoot}`);
    const steps = await cmake('--build', build, '--target', 'help');
    assert.match(steps, /^depesche_service:/m);
    assert.doesNotMatch(steps, /depesche_program/);
    assert.match(fs.readFileSync(path.join(build, 'CMakeCache.txt'), 'utf8'), /^CMAKE_BUILD_TYPE:STRING=$/m);
  });

  // With libraries that no Debian package owns, as from conda, there are no dependencies to name.
  const fromDebian = fs.existsSync('/etc/debian_version') && !process.env.POSTGRES_BIN;
  test('the .deb has every part, and names the libraries it needs', { skip: !fromDebian }, async () => {
    const folder = temporaryFolder();
    succeeded(await run('cpack', ['--config', path.join(buildFolder, 'CPackConfig.cmake'), '-B', folder]));
    const deb = path.join(
      folder,
      fs.readdirSync(folder).find((name) => name.endsWith('.deb')),
    );
    const depends = succeeded(await run('dpkg-deb', ['--field', deb, 'Depends']));
    for (const name of ['ca-certificates', 'libcurl', 'libpq5', 'libssl']) {
      assert.ok(depends.includes(name), depends);
    }
    const contents = succeeded(await run('dpkg-deb', ['--contents', deb]));
    for (const file of [
      'bin/depesche',
      'include/depesche/depesche.h',
      'lib/systemd/system/depesche.service',
      'share/bash-completion/completions/depesche',
      'share/depesche/depesche.conf',
      'share/man/man1/depesche.1',
    ]) {
      assert.ok(contents.includes(`./usr/${file}\n`), file);
    }
  });
});
