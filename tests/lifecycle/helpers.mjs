import assert from 'node:assert/strict';
import { oneTarget, startSmtpServer, waitFor } from '../support/index.mjs';

/** Two attempts, with next to no wait between them. */
export const hasty = { retry_delays: '10ms' };

/** Like `oneTarget`, with an SMTP server as well. `smtp` holds the options for that. */
export async function oneTargetWithMail(t, answer, { smtp: smtpOptions, ...options } = {}) {
  const smtp = await startSmtpServer(t, smtpOptions);
  const env = { DEPESCHE_SMTP_URL: smtp.url, DEPESCHE_MAIL_FROM: 'webhooks@shop.example' };
  return { smtp, ...(await oneTarget(t, answer, { env, ...options })) };
}

export const stateOf = async (system, target) => (await system.json('target', 'show', target.id)).state;

export const waitUntilDisabled = (system, target) =>
  waitFor('the target to be disabled', async () => (await stateOf(system, target)) === 'disabled', {
    intervalMs: 100,
  });

/** Publishes one message, and returns its first request. */
export async function nextRequest({ system, receiver }, message) {
  const id = await system.publish(message);
  return waitFor(`a request for ${id}`, () => receiver.requests.find((request) => request.id === id));
}

export const idsOf = (requests) => requests.map(({ id }) => id).sort();

export const deliveredIds = (receiver) => idsOf(receiver.requests.filter(({ status }) => status === 204));

export async function assertRefused(system, args, cause, options) {
  const { code, stderr } = await system.run(args, options);
  assert.equal(code, 1, stderr);
  assert.match(stderr, cause);
}
