import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startReceiver, startSystem, verify, waitFor } from '../support/index.mjs';
import { startSite } from '../support/site.mjs';
import { assertShows, openTab, press, startBrowser } from './browser.mjs';

test("an owner's tasks, in German, each with its effect at the receiver", async (t) => {
  const system = await startSystem(t);
  const receiver = await startReceiver(t);
  const site = await startSite(system);
  await site.ok('POST', '/v1/tenants', { id: 'acme', owner_email: 'owner@acme.example', language: 'de' });
  const browser = await startBrowser(t);
  const page = await openTab(t, browser, await site.link('acme', 'owner'));
  const arrivals = (id) => receiver.requests.filter((request) => request.id === id);
  const arrival = (id, nth = 1) => waitFor(`arrival ${nth} of ${id}`, () => arrivals(id)[nth - 1]);
  const shownSecret = () => page.getByLabel('Secret', { exact: true }).innerText();
  const openTarget = async () =>
    page.goto(`${site.url}/portal/acme/targets/${(await system.json('target', 'list')).data[0].id}`);
  let secret;

  await t.test('add a target, after a refused URL that loses nothing entered', async () => {
    await assertShows(page, /Noch keine Ziele/);
    await press(page, 'Ziel hinzufügen');
    await page.getByLabel('URL').fill('http://example.org');
    await page.getByLabel('Ereignistypen').fill('tender.*, order.paid');
    await page.getByText('Weitere Optionen').click();
    await page.getByLabel('Eigene Header').fill('X-Key: one\n\nX-Other: two\n');
    await press(page, 'Ziel hinzufügen');
    assert.match(await page.getByRole('alert').innerText(), /^Die URL muss mit https:\/\/ beginnen/);
    await page.getByLabel('URL').fill(receiver.url('/first'));
    await press(page, 'Ziel hinzufügen');
    secret = await shownSecret();

    const unwanted = await system.publish({ type: 'invoice.sent' });
    const request = await arrival(await system.publish());
    verify(secret, request);
    assert.deepEqual(
      [request.path, request.headers['x-key'], request.headers['x-other']],
      ['/first', 'one', 'two'],
    );
    assert.equal(await system.delivery(unwanted), undefined);
  });

  await t.test('show the secret again', async () => {
    await openTarget();
    await press(page, 'Secret anzeigen');
    assert.equal(await shownSecret(), secret);
  });

  await t.test('Y5: Testnachricht senden reports the answer, with a hint', async () => {
    await openTarget();
    await press(page, 'Testnachricht senden');
    await assertShows(page, /wurde zugestellt\.\s+204/);
    assert.equal(JSON.parse(receiver.requests.at(-1).body).type, 'webhook.test');
    receiver.answer = () => 401;
    await press(page, 'Testnachricht senden');
    await assertShows(page, /nicht zugestellt\.\s+401.*Prüfen Sie das Secret/);
    receiver.answer = () => 204;
  });

  await t.test('edit the URL, which keeps the headers until they are removed', async () => {
    await press(page, 'Bearbeiten');
    await page.getByLabel('URL').fill(receiver.url('/second'));
    await press(page, 'Speichern');
    const request = await arrival(await system.publish());
    assert.deepEqual([request.path, request.headers['x-key']], ['/second', 'one']);
    await press(page, 'Bearbeiten');
    await page.getByLabel('Bisherige Header entfernen').check();
    await page.getByLabel('Ereignistypen').clear();
    await press(page, 'Speichern');
    assert.equal((await arrival(await system.publish({ type: 'invoice.sent' }))).headers['x-key'], undefined);
  });

  await t.test(
    'S3, S4: Secret erneuern keeps the old one valid, Secret sofort ersetzen does not',
    async () => {
      const change = async (name) => {
        await openTarget();
        await press(page, name);
        await press(page, name);
        return [await shownSecret(), await arrival(await system.publish())];
      };
      const [renewed, duringOverlap] = await change('Secret erneuern');
      await assertShows(page, /Das bisherige Secret bleibt bis/);
      assert.notEqual(renewed, secret);
      for (const valid of [secret, renewed]) verify(valid, duringOverlap);
      const [replaced, afterwards] = await change('Secret sofort ersetzen');
      verify(replaced, afterwards);
      for (const old of [secret, renewed]) assert.throws(() => verify(old, afterwards));
    },
  );

  await t.test('D5: pause holds messages back until Zustellung wieder aufnehmen', async () => {
    await openTarget();
    await press(page, 'Pausieren');
    const id = await system.publish();
    await page.goto(`${site.url}/portal/acme/messages/${id}`);
    await assertShows(page, /Sie wartet, bis/);
    await openTarget();
    assert.equal(arrivals(id).length, 0);
    await press(page, 'Zustellung wieder aufnehmen');
    await arrival(id);
  });

  async function missTwoMessages() {
    await system.waitUntilDrained();
    receiver.answer = () => 410;
    const disabling = await system.publish();
    await system.waitForState(disabling, 'missed');
    receiver.answer = () => 204;
    const later = await system.publish();
    await system.waitUntilDrained();
    await openTarget();
    return [disabling, later];
  }

  await t.test('D4: a disabled target says why, and resumes with what it missed', async () => {
    const [disabling, later] = await missTwoMessages();
    await assertShows(page, /deaktiviert, weil die URL mit 410 Gone/);
    assert.ok(await page.getByLabel('und die 2 verpassten Nachrichten senden').isChecked());
    await press(page, 'Zustellung wieder aufnehmen');
    await Promise.all([arrival(disabling, 2), arrival(later)]);
  });

  await t.test('Y2: Nachbearbeitung lists the missed messages, and sends them after a count', async () => {
    const [disabling, later] = await missTwoMessages();
    await page.getByRole('checkbox').uncheck();
    await press(page, 'Zustellung wieder aufnehmen');
    await press(page, 'Nachbearbeitung');
    assert.deepEqual(await page.locator('tbody code').allInnerTexts(), [later, disabling]);
    await press(page, 'Verpasste erneut senden');
    await assertShows(page, /\b2 Nachrichten/);
    assert.equal(arrivals(later).length, 0);
    await press(page, 'Jetzt senden');
    await Promise.all([arrival(disabling, 2), arrival(later)]);
    await page.reload();
    await assertShows(page, /Nichts nachzubearbeiten/);
  });

  await t.test('Y2: one message, or all of them after a count, can be sent again', async () => {
    const id = await system.publish();
    await system.waitUntilDrained();
    await page.goto(`${site.url}/portal/acme/messages/${id}`);
    await press(page, 'Erneut senden');
    await arrival(id, 2);
    await system.waitUntilDrained();

    const events = receiver.requests.filter(({ body }) => !body.includes('webhook.test'));
    const ids = new Set(events.map((request) => request.id));
    const before = receiver.requests.length;
    await openTarget();
    await press(page, 'Alle erneut senden');
    await assertShows(page, new RegExp(`\\b${ids.size} Nachrichten`));
    await press(page, 'Jetzt senden');
    await system.waitUntilDrained();
    assert.deepEqual(
      receiver.requests
        .slice(before)
        .map((request) => request.id)
        .sort(),
      [...ids].sort(),
    );
  });

  await t.test("the chart counts today's attempts", async () => {
    const attempts = receiver.requests.filter(({ body }) => !body.includes('webhook.test')).length;
    await waitFor(
      'the counts of the day',
      async () => {
        await openTarget();
        return (await page.locator('.figures dd').allInnerTexts()).slice(0, 2).join() === `${attempts - 2},2`;
      },
      { intervalMs: 500 },
    );
    assert.equal(await page.getByRole('img', { name: /\d+ erfolgreich, \d+ fehlgeschlagen/ }).count(), 7);
  });

  await t.test('D5: remove the target, after a question', async () => {
    await press(page, 'Ziel entfernen');
    await assertShows(page, /nicht rückgängig/);
    await press(page, 'Ziel entfernen');
    await assertShows(page, /Noch keine Ziele/);
    assert.equal(await system.delivery(await system.publish()), undefined);
  });

  await t.test('S6: a ryh secret is shown once, and a second renewal is refused in plain words', async () => {
    const { id } = await system.addTarget({ url: receiver.url(), policy: 'ryh' });
    const renew = async () => {
      await openTarget();
      assert.equal(await page.getByRole('button', { name: 'Secret anzeigen' }).count(), 0);
      await press(page, 'Secret erneuern');
      await press(page, 'Secret erneuern');
    };
    await renew();
    await assertShows(page, /nicht noch einmal angezeigt/);
    await renew();
    await assertShows(page, /Übergangszeit der letzten Erneuerung läuft noch/);
    const { cookie, csrf } = await site.signIn('acme', 'owner');
    assert.equal(
      (await site.visit('POST', `/portal/acme/targets/${id}/secret`, { cookie, form: { csrf } })).status,
      403,
    );
  });

  await t.test('sign out', async () => {
    await press(page, 'Abmelden');
    await assertShows(page, /Sie sind abgemeldet/);
    assert.equal((await openTarget()).status(), 401);
  });
});
