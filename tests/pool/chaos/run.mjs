// The fault test at any size: node tests/pool/chaos/run.mjs --seed 7 --messages 1150000 --faults 200
import { parseArgs } from 'node:util';
import { Scope } from '../../support/index.mjs';
import { runChaos } from './scenario.mjs';

const number = (fallback) => ({ type: 'string', default: String(fallback) });
const { values } = parseArgs({ options: { seed: number(1), messages: number(10_000), faults: number(10) } });

const scope = new Scope();
try {
  const options = { seed: values.seed, messages: Number(values.messages), faults: Number(values.faults) };
  const { totals, violations } = await runChaos(scope, { ...options, log: console.log });
  console.log({ ...options, ...totals, violations: violations.length });
  for (const violation of violations.slice(0, 20)) console.log(`VIOLATION: ${violation}`);
  process.exitCode = violations.length > 0 ? 1 : 0;
} finally {
  await scope.close();
}
