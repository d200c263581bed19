import { createHash } from 'node:crypto';

/**
 * Returns `roll(...keys)`, uniform in [0, 1). It depends only on the seed and the keys, not on the order of
 * calls, so a seed means the same faults and answers however the processes happen to be scheduled.
 */
export const seeded =
  (seed) =>
  (...keys) =>
    createHash('sha256').update(`${seed} ${keys}`).digest().readUInt32BE() / 2 ** 32;
