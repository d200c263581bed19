import fs from 'node:fs';
import path from 'node:path';
import { outputOf, projectRoot } from './process.mjs';
import { temporaryFolder } from './scope.mjs';

/** Compiles `NAME_shim.cpp` of this folder, and returns the environment that preloads it. */
export async function preload(name) {
  const folder = temporaryFolder();
  fs.chmodSync(folder, 0o755);
  const library = path.join(folder, `${name}.so`);
  const source = path.join(projectRoot, `tests/support/${name}_shim.cpp`);
  await outputOf('c++', ['-std=c++20', '-shared', '-fPIC', '-o', library, source]);
  return { LD_PRELOAD: library };
}
