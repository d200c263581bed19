// Receivers that fail in every way, and keep their own records of what arrived.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { sleep, startReceiver, times, verify } from '../../support/index.mjs';

const limit = 4;
const policyKeys = { concurrency: limit, timeout: '6s', retry_delays: '50ms,100ms,200ms', recover_after: 3 };
export const tenants = times(20, (n) => `tenant-${n}`);

/**
 * A request that started this long ago is W2's exception, from a worker that froze while sending it, or has waited
 * for this process on an overloaded machine. Its sender may have given up, so it is neither counted nor accepted.
 */
const isStale = ({ headers }) => Date.now() / 1000 - headers['webhook-timestamp'] > 4;

const hangUp = (response) => void response.req.socket.destroy();

/** Each with its chance. None is a success, so any request after a success is a duplicate. */
const failures = [
  [0.02, () => ({ status: 500, body: Buffer.from([0, 0xff, 0xc3]) })],
  [0.01, () => 404],
  [0.005, () => ({ status: 302, headers: { location: '/elsewhere' } })],
  [0.003, () => 502],
  [0.0003, () => ({ status: 429, headers: { 'retry-after': '1' } })],
  [0.003, hangUp],
  [0.002, (response) => void response.req.socket.write('this is not HTTP\r\n\r\n', () => hangUp(response))],
  [
    0.002,
    (response) => void response.writeHead(503, { 'content-length': 99 }).write('cut', () => hangUp(response)),
  ],
  [0.0003, (response) => void setTimeout(hangUp, 7000, response).unref()],
];

export class Receivers {
  /** For each target: `requests[n]` and `accepted[n]` count what message n brought it. */
  targets = new Map();
  violations = [];
  /** While this is set, every other target is too slow to keep up, so that its slots are always in use. */
  slowMs = 0;

  constructor({ roll, messages }) {
    this.roll = roll;
    this.messages = messages;
  }

  /** One target for each tenant, and a second for the first two. The last is gone halfway through. */
  async start(owner, system) {
    this.server = await startReceiver(owner, (request, response) => this.#answer(request, response));
    const policy = await system.addPolicy(policyKeys);
    for (const [index, tenant] of [...tenants, tenants[0], tenants[1]].entries()) {
      const path = `/${index}`;
      const { id, secret } = await system.addTarget({ tenant, policy, url: this.server.url(path) });
      const [requests, accepted] = times(2, () => new Uint8Array(this.messages));
      const goneFrom = index === tenants.length + 1 ? this.messages / 2 : Infinity;
      this.targets.set(path, {
        id,
        tenant,
        secret,
        slow: index % 2 === 0,
        goneFrom,
        requests,
        accepted,
        open: new Set(),
      });
    }
  }

  /** How long answers must take for a target to fall behind, at this many messages a second in all. */
  static slowMsFor(rate) {
    return Math.min(1000, (1500 * limit * tenants.length) / rate);
  }

  async #checkLimit(target, request) {
    const inFlight = () => {
      for (const other of target.open) if (other.endedAt) target.open.delete(other);
      return target.open.size;
    };
    target.open.add(request);
    if (inFlight() <= limit) return;
    // A hang-up that came with this request may not have been noticed yet.
    await nextTurn();
    await nextTurn();
    if (inFlight() <= limit) return;
    const ages = [...target.open].map(({ at }) => Date.now() - at);
    this.violations.push(`${target.id} was over its limit, with requests open for ${ages.join(', ')} ms`);
  }

  async #answer(request, response) {
    this.server.requests.length = 0; // A million whole requests are too many to keep.
    const target = this.targets.get(request.path);
    try {
      verify(target.secret, request);
    } catch (error) {
      this.violations.push(`${request.id} to ${request.path} does not verify: ${error.message}`);
      return 401;
    }
    const { n } = JSON.parse(request.body);
    let roll = this.roll('answer', request.path, n, ++target.requests[n]);
    if (isStale(request)) return 408;
    await this.#checkLimit(target, request);

    if (target.slow && this.slowMs > 0) await sleep(this.slowMs * (0.5 + this.roll('delay', n)));
    if (request.endedAt) return undefined;
    if (n >= target.goneFrom) return 410;
    if (n % 211 === 0) return 422; // Every time, so that some deliveries are discarded.
    for (const [chance, fail] of failures) {
      if ((roll -= chance) < 0) return fail(response);
    }
    target.accepted[n]++;
    return 204;
  }
}
