import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { check } from './chaos/checker.mjs';
import { runChaos } from './chaos/scenario.mjs';

async function assertSound(t, options) {
  const { totals, violations } = await runChaos(t, options);
  t.diagnostic(JSON.stringify(totals));
  assert.deepEqual(violations.slice(0, 20), []);
  for (const kind of ['rolledBack', 'delivered', 'discarded', 'missed']) assert.ok(totals[kind] > 0, kind);
  return totals;
}

describe('the seeded fault test', { concurrency: true }, () => {
  test('W1: through kills, freezes, restarts and a database crash, nothing is lost and no limit is passed', async (t) => {
    await assertSound(t, { seed: 1, messages: 6000, faults: 5 });
  });

  test('W1: with faults off there is no duplicate', async (t) => {
    const { duplicates } = await assertSound(t, { seed: 2, messages: 6000, faults: 0 });
    assert.equal(duplicates, 0);
  });

  test('the checker objects to a loss, a rolled-back arrival, a stray and an unearned dead letter', () => {
    const transaction = (first, tenant, committed) => ({
      tenant,
      first,
      count: 1,
      ids: [`m${first}`],
      committed,
    });
    const { violations } = check({
      transactions: [
        [0, 'a', true],
        [1, 'a', false],
        [2, 'b', true],
        [3, 'a', true],
        [4, 'a', true],
        [5, 'a', true],
      ].map((row) => transaction(...row)),
      targets: [
        {
          id: 't',
          tenant: 'a',
          goneFrom: Infinity,
          requests: [1, 1, 1, 0, 0, 1],
          accepted: [0, 1, 1, 0, 0, 1],
        },
      ],
      undelivered: new Map([
        ['t m3', 'discarded'],
        ['t m4', 'missed'],
      ]),
    });
    assert.deepEqual(
      violations.map((text) => text.match(/m\d/)[0]),
      ['m0', 'm1', 'm2', 'm3', 'm4'],
    );
  });
});
