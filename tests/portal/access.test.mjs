import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { projectRoot, startReceiver, startSystem } from '../support/index.mjs';
import { addCustomer, pathTo, startSite, storedRows } from '../support/site.mjs';

// Read from the source, so that a new route is checked from its first day.
const source = fs.readFileSync(path.join(projectRoot, 'portal/routes.cpp'), 'utf8');
const routes = [...source.matchAll(/{"(GET|POST)", "(.+?)"/g)].map(([, method, pattern]) => ({
  method,
  pattern,
}));
const forViewers = ({ pattern }) => /(messages|{message}|dead-letters|sign-out)$/.test(pattern);
const signsOut = ({ pattern }) => pattern.endsWith('sign-out');

test('access to the portal', async (t) => {
  const system = await startSystem(t);
  const receiver = await startReceiver(t, (request) => ({
    status: 404,
    body: `Cannot POST ${request.path}`,
  }));
  const site = await startSite(system, { args: ['--no-worker'] });
  const acme = await addCustomer(site, receiver, 'acme');
  const worker = system.startWorker();
  await system.waitForAttempts(acme.message, 1);
  await worker.stop();
  const rival = await addCustomer(site, receiver, 'rival');
  const owner = await site.signIn('acme', 'owner', { user: 'jo' });
  const viewer = await site.signIn('acme', 'viewer');
  const rivalOwner = await site.signIn('rival', 'owner');
  const expireAll = (where) =>
    system.database.query(`UPDATE depesche.portal_sessions SET expires_at = now() WHERE ${where}`);

  const request = ({ method, pattern }, { cookie, csrf = '', headers }, customer) =>
    site.visit(method, pathTo(pattern, customer), {
      cookie,
      headers,
      form: { csrf, url: receiver.url('/changed'), target: customer.target },
    });

  async function assertRefused(refused, session, customer, status) {
    assert.ok(refused.length > 0);
    const before = [await storedRows(system.database), receiver.requests.length];
    for (const route of refused) {
      const answer = await request(route, session, customer);
      assert.equal(answer.status, status, `${route.method} ${route.pattern}`);
      assert.doesNotMatch(answer.text, /acme\/url-token|whsec_|for acme/);
    }
    assert.deepEqual([await storedRows(system.database), receiver.requests.length], before);
  }

  await t.test('no route is open without a session, or to an API key or an unopened link', async () => {
    const token = new URL(await site.link('acme', 'owner')).searchParams.get('token');
    await assertRefused(routes, { headers: { authorization: `Bearer ${site.key}` } }, acme, 401);
    for (const value of ['', token, site.key]) {
      await assertRefused(routes, { cookie: `depesche_session=${value}` }, acme, 401);
    }
  });

  await t.test("another tenant's session gets nothing, under either tenant's path", async () => {
    await assertRefused(routes, rivalOwner, acme, 401);
    const withId = routes.filter(({ pattern }) => /{(target|message)}/.test(pattern));
    await assertRefused(withId, rivalOwner, { ...acme, tenant: 'rival' }, 404);
    const replayMessage = routes.filter(({ pattern }) => pattern.endsWith('{message}/replay'));
    await assertRefused(replayMessage, rivalOwner, { ...rival, target: acme.target }, 404);
    for (const query of [`id=${acme.message}`, `target=${acme.target}`]) {
      const { status, text } = await site.visit('GET', `/portal/rival/messages?${query}`, rivalOwner);
      assert.equal(status, 404);
      assert.doesNotMatch(text, /order\.paid/);
    }
  });

  await t.test('a viewer reaches no page or action about targets and secrets', () =>
    assertRefused(
      routes.filter((route) => !forViewers(route)),
      viewer,
      acme,
      403,
    ),
  );

  await t.test(
    'a viewer reads deliveries, and sees only the host of a URL, even where a response echoes it',
    async () => {
      await site.ok('POST', '/v1/tenants/acme/targets', { url: receiver.url('/second/url-token') });
      for (const route of routes.filter((each) => forViewers(each) && !signsOut(each))) {
        const { status, text } = await request(route, viewer, acme);
        assert.equal(status, 200);
        assert.match(text, /127\.0\.0\.1/);
        assert.doesNotMatch(text, /url-token|header-token|whsec_|replay/);
      }
      const message = `/portal/acme/messages/${acme.message}`;
      assert.match((await site.visit('GET', message, viewer)).text, /404 Not Found/);
      assert.match((await site.visit('GET', message, owner)).text, /Cannot POST \/acme\/url-token/);
    },
  );

  await t.test("a form needs its session's token, and must come from the portal's own origin", async () => {
    const forms = routes.filter(({ method }) => method === 'POST');
    await assertRefused(forms, { cookie: owner.cookie }, acme, 403);
    await assertRefused(forms, { ...owner, csrf: viewer.csrf }, acme, 403);
    await assertRefused(forms, { ...owner, headers: { 'sec-fetch-site': 'same-site' } }, acme, 403);
  });

  await t.test('GET changes nothing and shows no secret, on any route', async () => {
    const before = await storedRows(system.database);
    for (const { pattern } of routes) {
      const { status, text } = await request({ method: 'GET', pattern }, owner, acme);
      assert.ok(status === 200 || status === 303, `${pattern} answered ${status}`);
      assert.doesNotMatch(text, /whsec_|header-token/);
    }
    assert.equal(await storedRows(system.database), before);
  });

  await t.test('a link works once, for its own tenant, until it expires', async () => {
    const open = async (url, method = 'GET') => {
      const { status, headers } = await site.visit(method, url);
      return [status, headers.has('set-cookie')];
    };
    const link = await site.link('acme', 'owner');
    assert.deepEqual(await open(link.replace('/acme/', '/rival/')), [401, false]);
    assert.deepEqual(await open(link, 'HEAD'), [204, false]);
    assert.deepEqual(await open(link), [303, true]);
    assert.deepEqual(await open(link), [401, false]);
    assert.deepEqual(await open(`/portal/acme/enter?token=${owner.cookie.split('=')[1]}`), [401, false]);
    const late = await site.link('acme', 'owner');
    await expireAll('NOT opened');
    assert.deepEqual(await open(late), [401, false]);
  });

  await t.test(
    'the cookie is hidden from scripts and other sites, and from plain HTTP if the link is HTTPS',
    async () => {
      const { pathname, search } = new URL(
        await site.link('acme', 'owner', { base_url: 'https://webhooks.example/' }),
      );
      const { headers } = await site.visit('GET', pathname + search);
      assert.match(headers.get('set-cookie'), /; Path=\/portal\/acme; HttpOnly; SameSite=Lax; Secure$/);
      assert.match(headers.get('content-security-policy'), /^default-src 'none';.*frame-ancestors 'none'/);
      assert.equal(headers.get('cache-control'), 'no-store');
    },
  );

  await t.test('a session ends when it expires, is signed out, or is ended by the backend', async () => {
    const expired = await site.signIn('acme', 'owner', { user: 'expired' });
    const left = await site.signIn('acme', 'owner');
    const dismissed = await site.signIn('acme', 'owner', { user: 'dismissed' });
    await expireAll(`user_name = 'expired'`);
    assert.equal((await request(routes.find(signsOut), left, acme)).status, 200);
    assert.deepEqual(await site.ok('DELETE', '/v1/tenants/acme/portal-sessions?user=dismissed'), {
      ended: 1,
    });
    for (const session of [expired, left, dismissed]) await assertRefused(routes, session, acme, 401);
  });

  await t.test('Y6: every route works for the owner, whom the audit log names', async () => {
    for (const route of routes.filter((each) => !signsOut(each))) {
      const { status } = await request(route, owner, acme);
      assert.ok(status === 200 || status === 303, `${route.method} ${route.pattern} answered ${status}`);
    }
    assert.equal((await site.ok('GET', '/v1/audit?limit=1')).data[0].actor, 'jo (portal)');
  });
});
