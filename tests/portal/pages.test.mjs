import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import {
  freePort,
  listen,
  makeCertificate,
  projectRoot,
  startReceiver,
  startSystem,
} from '../support/index.mjs';
import { startSite } from '../support/site.mjs';
import { assertShows, openTab, press, startBrowser } from './browser.mjs';

const markup = `"'></pre></textarea><marquee>{{csrf}}&amp;</marquee>`;

test('both languages have every text, and the templates use no other', () => {
  const read = (...names) => fs.readFileSync(path.join(projectRoot, 'portal', ...names), 'utf8');
  const [german, english] = ['de', 'en'].map((language) => JSON.parse(read('texts', `${language}.json`)));
  const shape = (texts) => Object.entries(texts).map(([key, text]) => [key, text.split('{').length]);
  assert.deepEqual(shape(german), shape(english));
  for (const file of fs.readdirSync(path.join(projectRoot, 'portal/templates'))) {
    for (const [, key] of read('templates', file).matchAll(/{{t\.(\w+)}}/g)) {
      assert.ok(english[key], `${file}: ${key}`);
    }
  }
});

test('the pages, in English', async (t) => {
  const system = await startSystem(t);
  const receiver = await startReceiver(t, ({ body }) =>
    body.includes('marquee') ? { status: 404, body: markup } : 204,
  );
  const site = await startSite(system);
  const home = `${site.url}/portal/acme`;
  const api = (method, rest, body) => site.ok(method, `/v1/tenants/acme${rest}`, body);
  await site.ok('PUT', '/v1/settings/environments', { value: 'production,sandbox' });
  await site.ok('POST', '/v1/tenants', { id: 'acme', owner_email: 'owner@acme.example', name: markup });
  const target = await api('POST', '/targets', {
    url: receiver.url(`/${'long'.repeat(50)}?${markup}`),
    environment: 'production',
    description: markup,
    policy: await system.addPolicy({ retry_delays: '1h' }),
  });
  const publish = async (type, body, environment = 'production') =>
    (await api('POST', `/messages?type=${type}&environment=${environment}`, body)).id;
  const failing = await publish('order.paid', { markup });
  const delivered = await publish('invoice.sent', {});
  const sandbox = await publish('order.paid', {}, 'sandbox');
  await system.waitForAttempts(failing, 1);
  await system.waitForState(delivered, 'delivered');

  const browser = await startBrowser(t);
  const page = await openTab(t, browser, await site.link('acme', 'owner'));
  const listed = () => page.locator('tbody code').allInnerTexts();
  const targetPages = ['', '/edit', '/remove', '/replay', '/secret/renew'].map(
    (rest) => `/targets/${target.id}${rest}`,
  );
  const search = new URLSearchParams({ type: markup, since: markup, done: markup, target: markup });
  const allPages = [
    '/targets',
    '/targets/new',
    ...targetPages,
    '/messages',
    `/messages?${search}`,
    `/messages/${failing}`,
    '/dead-letters',
    '/nowhere',
  ];

  await t.test('a message shows its body, each answer with a hint, and the next attempt', async () => {
    await press(page, 'Messages');
    await page.getByLabel('Message ID').fill(` ${failing} `);
    await press(page, 'Search');
    assert.deepEqual(await page.locator('pre').allInnerTexts(), [markup, JSON.stringify({ markup })]);
    await assertShows(page, /404 Not Found[^]*Check the URL/);
    const next = (await system.delivery(failing)).next_attempt_at.slice(0, 19).replace('T', ' ');
    await assertShows(page, new RegExp(`Next attempt: ${next} UTC`));
  });

  await t.test('the log is filtered by state, type, environment and time', async () => {
    const hoursFromNow = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(0, 16);
    for (const [label, how, value, expected] of [
      ['State', 'selectOption', 'Pending', [failing]],
      ['State', 'selectOption', 'Delivered', [delivered]],
      ['Event type', 'fill', 'order.*', [sandbox, failing]],
      ['Environment', 'selectOption', 'sandbox', [sandbox]],
      ['From (UTC)', 'fill', hoursFromNow(-0.5), [sandbox, delivered, failing]],
      ['To (UTC)', 'fill', hoursFromNow(-0.5), []],
    ]) {
      await page.goto(`${home}/messages`);
      await page.getByLabel(label)[how](value);
      await press(page, 'Filter');
      assert.deepEqual(await listed(), expected, `${label}: ${value}`);
    }
    await assertShows(page, /No message matches/);
  });

  await t.test('older pages keep the filter', async () => {
    await api('POST', '/messages/bulk?type=order.sent&environment=sandbox', '{}\n'.repeat(50));
    await page.goto(`${home}/messages?environment=sandbox`);
    assert.equal((await listed()).length, 50);
    await press(page, 'Older');
    assert.deepEqual(await listed(), [sandbox]);
  });

  await t.test(
    'markup in a name, URL, body, response or query stays text, and every page fits a phone',
    async () => {
      await page.setViewportSize({ width: 360, height: 700 });
      for (const rest of allPages) {
        await page.goto(home + rest);
        assert.equal(await page.locator('marquee').count(), 0, rest);
        assert.equal(await page.locator('.who').textContent(), markup);
        assert.equal(await page.locator('html').evaluate((html) => html.scrollWidth), 360, rest);
        const unlabelled = await page
          .locator('input:not([type=hidden], [aria-label]), select, textarea')
          .evaluateAll((fields) => fields.filter((field) => field.labels.length === 0).length);
        assert.equal(unlabelled, 0, rest);
      }
      await page.goto(`${home}/targets/${target.id}/edit`);
      assert.equal(await page.getByLabel('URL').inputValue(), target.url);
      assert.equal(await page.getByLabel('Description').inputValue(), markup);
    },
  );

  await t.test('a target can be added by keyboard alone', async () => {
    await page.goto(`${home}/targets/new`);
    for (const key of ['Tab', 'Enter', 'Tab', 'Tab']) await page.keyboard.press(key);
    await page.keyboard.type(receiver.url('/typed'));
    for (const key of ['Tab', 'Tab', 'Tab', 's', 'Shift+Tab']) await page.keyboard.press(key);
    await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
    const { data } = await api('GET', '/targets');
    const typed = data.find(({ url }) => url.endsWith('/typed'));
    assert.equal(typed.environment, 'sandbox');
    await api('DELETE', `/targets/${typed.id}`);
  });

  await t.test(
    'a discarded message is a dead letter that says why, and its target shows the failure',
    async () => {
      const down = await startReceiver(t, () => 500);
      const policy = await system.addPolicy({ retry_delays: '1ms' });
      const broken = await api('POST', '/targets', {
        url: down.url(),
        environment: 'production',
        events: ['lost'],
        policy,
      });
      await system.waitForState(await publish('lost', {}), 'discarded', { target: broken.id });
      await page.goto(`${home}/dead-letters`);
      assert.deepEqual(await page.locator('tbody .badge').allInnerTexts(), ['Discarded']);
      await press(page, 'lost');
      await assertShows(page, /All attempts have been used up/);
      await press(page, broken.url);
      await assertShows(page, /Failing[^]*Latest result: .*500/);
    },
  );

  await t.test('a replay too large to count at once can still be counted exactly', async () => {
    const { id } = await api('POST', '/targets', {
      url: receiver.url('/many'),
      environment: 'sandbox',
      events: ['many'],
    });
    await api('POST', `/targets/${id}/pause`);
    await api('POST', '/messages/bulk?type=many&environment=sandbox', '{}\n'.repeat(30_000));
    await system.database.query('DELETE FROM depesche.queue WHERE lane = 1'); // As if all had been delivered.
    await page.goto(`${home}/targets/${id}/replay?which=all`);
    if (await page.getByText('At least').isVisible()) await press(page, 'Count them all');
    assert.equal(await page.locator('.count').innerText(), '30,000 messages');
  });

  await t.test('R3: a request with no answer is explained in plain words', async () => {
    const stranger = await startReceiver(t, undefined, { tls: makeCertificate(['IP:127.0.0.1']) });
    const silent = await startReceiver(t, () => undefined);
    const impatient = await system.addPolicy({ timeout: '200ms' });
    for (const [url, words, policy] of [
      [`https://127.0.0.1:${await freePort()}/`, /Connection refused.*firewall/],
      [stranger.url(), /No secure connection.*certificate/],
      [silent.url(), /No answer in time/, impatient],
    ]) {
      const { id } = await api('POST', '/targets', { url, environment: 'sandbox', policy });
      await page.goto(`${home}/targets/${id}`);
      await press(page, 'Send test message');
      await assertShows(page, words);
    }
  });

  await t.test('a status that has no registered name is shown as its number', async () => {
    const proxy = await startReceiver(t, () => 522);
    const { id } = await api('POST', '/targets', { url: proxy.url(), environment: 'sandbox' });
    await page.goto(`${home}/targets/${id}`);
    await press(page, 'Send test message');
    await assertShows(page, /522 · [\d,]+ ms · Your system was unavailable/);
  });

  await t.test("the name and accent colour are the operator's, in light and dark", async () => {
    await site.ok('PUT', '/v1/settings/product_name', { value: 'procuris' });
    await site.ok('PUT', '/v1/settings/accent_color', { value: '#ffcc00' });
    await page.goto(`${home}/targets`);
    assert.equal(await page.title(), 'Targets · procuris');
    const colours = (selector) =>
      page.locator(selector).evaluate((element) => {
        const style = element.ownerDocument.defaultView.getComputedStyle(element);
        return [style.backgroundColor, style.color];
      });
    assert.deepEqual(await colours('.primary'), ['rgb(255, 204, 0)', 'rgb(0, 0, 0)']);
    const light = await colours('body');
    await page.emulateMedia({ colorScheme: 'dark' });
    assert.notDeepEqual(await colours('body'), light);
  });

  await t.test(
    "the backend's site can send its user in, but cannot submit the portal's forms",
    async (subtest) => {
      const link = await site.link('acme', 'owner');
      const backend = http.createServer((request, response) => {
        if (request.url === '/webhooks') return response.writeHead(302, { location: link }).end();
        response.writeHead(200, { 'content-type': 'text/html' });
        response.end(
          `<a href="/webhooks">Webhooks</a><form method="post" action="${home}/targets/${target.id}/pause"><button>Pause</button></form>`,
        );
      });
      const port = await listen(subtest, backend);
      const tab = await openTab(subtest, browser, `http://localhost:${port}/`);
      await press(tab, 'Webhooks');
      await assertShows(tab, /Add target/);
      // Another site sends no cookie. Another port of the same host does, and is refused all the same.
      for (const [host, refusal] of [
        ['localhost', /has expired/],
        ['127.0.0.1', /Not allowed/],
      ]) {
        await tab.goto(`http://${host}:${port}/`);
        await press(tab, 'Pause');
        await assertShows(tab, refusal);
      }
      assert.equal((await api('GET', `/targets/${target.id}`)).state, 'active');
    },
  );
});
