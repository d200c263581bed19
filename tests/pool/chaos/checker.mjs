// The verdict, from the publishers' and receivers' own records and from what Depesche lists as undelivered.

/** What is wrong with one delivery, if anything. `state` is 'discarded', 'missed' or undefined. */
function violation({ expected, requests, accepted, state, wasGone }) {
  if (!expected) {
    return requests > 0 || state ? 'was never committed for this target, but was queued' : undefined;
  }
  if (state === 'missed') return wasGone ? undefined : 'is listed as missed by a target that was never gone';
  if (state === 'discarded') return requests > 0 ? undefined : 'was discarded without a request';
  return accepted > 0 ? undefined : 'was lost';
}

/**
 * `transactions` come from the publishers and `targets` from the receivers. `undelivered` maps
 * "TARGET MESSAGE" to the state that Depesche lists.
 */
export function check({ transactions, targets, undelivered }) {
  const totals = { committed: 0, rolledBack: 0, delivered: 0, discarded: 0, missed: 0, duplicates: 0 };
  const violations = [];
  const duplicated = [];
  for (const { tenant, first, count, ids, committed } of transactions) {
    totals[committed ? 'committed' : 'rolledBack'] += count;
    for (const target of targets) {
      const expected = committed && target.tenant === tenant;
      for (let n = first; n < first + count; n++) {
        const [requests, accepted] = [target.requests[n], target.accepted[n]];
        const state = undelivered.get(`${target.id} ${ids?.[n - first]}`);
        const wrong = violation({ expected, requests, accepted, state, wasGone: target.goneFrom < Infinity });
        if (wrong) violations.push(`message ${n} (${ids?.[n - first]}) to ${target.id} ${wrong}`);
        else if (expected) totals[state ?? 'delivered']++;
        if (accepted <= 1) continue;
        totals.duplicates += accepted - 1;
        duplicated.push({ message: ids[n - first], target: target.id });
      }
    }
  }
  return { totals, violations, duplicated };
}
