import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/**
 * Polls until `condition` gives something truthy, and returns that. `what` names it in the failure, and may
 * be a function. The limit is generous on purpose: it catches a hang and does not measure speed.
 */
export async function waitFor(what, condition, { timeoutMs = 60_000, intervalMs = 20 } = {}) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadline) {
      throw new Error(`timed out waiting for ${typeof what === 'function' ? await what() : what}`);
    }
    await sleep(intervalMs);
  }
}

/** Waits until `count()` is above `floor` and has not changed for a second. */
export function waitUntilSteady(what, count, floor = 0) {
  let before;
  const steady = () => count() > floor && before === (before = count());
  return waitFor(what, steady, { intervalMs: 1000 });
}

/** A promise that the test settles with `open(value)`. A receiver that returns it holds its requests. */
export function gate() {
  let open;
  const promise = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(promise, { open });
}
