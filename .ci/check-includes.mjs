// node check-includes.mjs FILE…: holds each module to the includes that its place allows.
import fs from 'node:fs';

/** A module may include itself and those before it. `include` stands for the public headers. */
const modules = 'include core scheduler storage transport mail dispatcher service http api portal cli'.split(
  ' ',
);

/** Libraries that stay behind the modules named here. */
const confined = [
  { header: /^(libpq-fe\.h|pqxx\/)/, to: ['include', 'storage', 'cli'] },
  { header: /^curl\//, to: ['core', 'scheduler', 'transport', 'http', 'cli'] },
  { header: /^boost\/beast/, to: ['http'] },
];

/**
 * @param {string} module
 * @param {string} header
 * @returns {string | undefined} why the module may not include the header
 */
function objection(module, header) {
  const used = header.split('/')[0];
  if (header.includes('..')) return 'name headers from the top of the project';
  if (used === 'tests' || modules.indexOf(used) > modules.indexOf(module)) {
    return `${module} comes before ${used} and may not use it`;
  }
  const rule = confined.find((library) => library.header.test(header));
  return rule && !rule.to.includes(module) ? `only ${rule.to.join(', ')} may use it` : undefined;
}

for (const file of process.argv.slice(2)) {
  const module = file.split('/')[0];
  if (!modules.includes(module)) continue;
  for (const [, header] of fs.readFileSync(file, 'utf8').matchAll(/^\s*#\s*include\s*["<](.+?)[">]/gm)) {
    const reason = objection(module, header);
    if (!reason) continue;
    console.error(`${file} includes ${header}: ${reason}`);
    process.exitCode = 1;
  }
}
