// Blocks marked `sh` or `sql` are run, a page's in order, on an installation with the tenant acme, its $TARGET
// at $URL, a delivered $MESSAGE and a worker. Commands in `console` blocks are only checked to exist.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  binary,
  deliverOne,
  postgresProgram,
  preload,
  projectRoot,
  run,
  startCluster,
  startSystem,
  temporaryFolder,
} from '../support/index.mjs';
import { commandNames, onPath, projectFile, succeeded } from './support.mjs';

const pages = ['.', 'docs', 'examples'].flatMap((folder) =>
  fs
    .readdirSync(path.join(projectRoot, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => path.join(folder, name)),
);

const blocksOf = (page) =>
  [...projectFile(page).matchAll(/^( *)```(\w*)\n([^]*?)^\1```$/gm)].map(([, indent, language, text]) => ({
    language,
    text: text.replace(new RegExp(`^${indent}`, 'gm'), ''),
  }));

const asShell = {
  sh: (text) => text,
  sql: (text) =>
    `'${postgresProgram('psql')}' -X -v ON_ERROR_STOP=1 "$DEPESCHE_DATABASE_URL" <<'SQL'\n${text}SQL\n`,
};

// Pages create roles, which would outlive a database; and a name that they mention must not be looked up.
const cluster = await startCluster(null);
const privateDns = await preload('resolver');

for (const page of pages) {
  const script = blocksOf(page)
    .map(({ language, text }) => asShell[language]?.(text) ?? '')
    .join('');
  if (script === '') continue;
  test(`the commands in ${page} work`, async (t) => {
    const { system, target, receiver, id } = await deliverOne(t, undefined, { cluster, env: privateDns });
    const env = onPath({ ...system.env, TARGET: target.id, URL: receiver.url(), MESSAGE: id });
    succeeded(await run('bash', ['-exo', 'pipefail', '-c', script], { env, cwd: temporaryFolder() }));
  });
}

test('every command and flag that a page shows exists', async () => {
  const names = await commandNames();
  const helpOf = async (name) => succeeded(await run(binary, ['help', ...name.split(' ').filter(Boolean)]));
  const settings = await helpOf('');
  let checked = 0;
  for (const page of pages) {
    const shown = blocksOf(page).filter(({ language }) => language === 'console');
    const text = shown.map((block) => block.text.replaceAll('\\\n', ' ')).join('');
    for (const [, line] of text.matchAll(
      /^\$ (?:sudo -u \S+ |docker compose exec \S+ |build\/)?depesche (\w[^|#\n]*)/gm,
    )) {
      const name = names.find((known) => `${line} `.startsWith(`${known} `));
      assert.ok(name, `${page}: depesche ${line}`);
      const help = (await helpOf(name)) + settings;
      for (const [flag] of line.matchAll(/ --[a-z-]+/g)) {
        assert.ok(help.includes(` ${flag} `), `${page}: ${name}${flag}`);
      }
      checked++;
    }
  }
  assert.ok(checked >= names.length);
});

test('links between pages lead somewhere', () => {
  const proseOf = (page) => projectFile(page).replace(/^```.*?^```/gms, '');
  const anchorsOf = (page) =>
    proseOf(page)
      .match(/(?<=^#+ ).*/gm)
      .map((heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
  for (const page of pages) {
    for (const [link, file, anchor] of proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const linked = file ? path.join(path.dirname(page), file) : page;
      assert.ok(fs.existsSync(path.join(projectRoot, linked)), `${page}: ${link}`);
      if (anchor) assert.ok(anchorsOf(linked).includes(anchor), `${page}: ${link}`);
    }
  }
});

test("the README's table has every page", () => {
  const table = projectFile('README.md').split('\n## Docs\n')[1];
  for (const page of pages.filter((name) => name !== 'README.md')) {
    assert.ok(table.includes(`(${page})`), page);
  }
});

test('the built-in policies have the values that docs/policies.md gives', async (t) => {
  const system = await startSystem(t);
  const rows = [...projectFile('docs/policies.md').matchAll(/^\| `(\w+)` \| `(\S+)` \| `(\S+)` \|/gm)];
  for (const [n, name] of ['standard', 'ryh'].entries()) {
    const shown = Object.entries(await system.json('policy', 'show', name));
    assert.deepEqual(Object.fromEntries(shown.map(([key, value]) => [key, String(value)])), {
      name,
      built_in: 'true',
      ...Object.fromEntries(rows.map(([, key, ...values]) => [key, values[n]])),
    });
  }
});
