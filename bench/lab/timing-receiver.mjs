// A receiver in this process, so that sending and arrival are read from one precise clock.
import { startReceiver, waitFor } from './support.mjs';
/** @import { Certificate, Scope } from './support.mjs' */

/** @param {Scope} scope @param {Certificate} tls */
export async function startTimingReceiver(scope, tls) {
  /** @type {{ n: number, sent: number, arrived: number }[]} */
  const arrivals = [];
  const receiver = await startReceiver(
    scope,
    ({ body }) => {
      arrivals.push({ arrived: performance.now(), ...JSON.parse(body.toString()) });
      return 204;
    },
    { tls },
  );
  return {
    url: receiver.url(),
    /** Waits for `count` arrivals, and hands over all so far. @param {number} count */
    async take(count) {
      await waitFor(
        () => `${count} requests, got ${arrivals.length}`,
        () => arrivals.length >= count,
      );
      receiver.requests.length = 0;
      return arrivals.splice(0);
    },
  };
}
