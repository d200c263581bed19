import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { projectRoot, startSystem, times } from '../support/index.mjs';
import { startSite } from '../support/site.mjs';

const german = JSON.parse(fs.readFileSync(path.join(projectRoot, 'portal/texts/de.json'), 'utf8'));

test("every refusal of a form is in the tenant's language", async (t) => {
  const system = await startSystem(t);
  const site = await startSite(system, { args: ['--no-worker'] });
  await site.ok('PUT', '/v1/settings/environments', { value: 'production,sandbox' });
  await site.ok('POST', '/v1/tenants', { id: 'acme', owner_email: 'owner@acme.example', language: 'de' });
  const { cookie, csrf } = await site.signIn('acme', 'owner');
  const valid = { url: 'https://127.0.0.1/hook', environment: 'production' };
  const addTarget = async (policy) =>
    (await site.ok('POST', '/v1/tenants/acme/targets', { ...valid, policy })).id;
  const submit = (page, form) =>
    site.visit('POST', `/portal/acme/targets/${page}`, {
      cookie,
      form: { csrf, ...valid, ...form },
      headers: { 'accept-language': 'en' },
    });
  const search = (query) => site.visit('GET', `/portal/acme/messages?${query}`, { cookie });
  const lines = (count, line) => times(count, line).join('\n');

  await t.test("the advice has the library's limits, and the value at fault", async () => {
    const ryh = await addTarget('ryh');
    const ed25519 = await addTarget(await system.addPolicy({ signature: 'ed25519' }));
    await site.ok('POST', `/v1/tenants/acme/targets/${ryh}/secret/renew`, {});
    const add = (form) => () => submit('new', form);
    const addOneTooMany = async () => {
      await Promise.all(times(98, () => addTarget()));
      return submit('new');
    };
    // The request, the text that it must get, that text's values, and the value at fault.
    const cases = [
      [add({ url: 'ftp://127.0.0.1' }), 'url_scheme', [], 'ftp://127.0.0.1'],
      [add({ url: valid.url + 'x'.repeat(2048) }), 'url_length', [2048]],
      [add({ url: `${valid.url}/a b` }), 'url_space'],
      [add({ url: 'https://jo:pw@127.0.0.1' }), 'url_credentials'],
      [add({ url: 'https://127.0.0.1:0' }), 'url'],
      [add({ description: 'ü'.repeat(251) }), 'description_length', [500]],
      [add({ description: 'a\tb' }), 'description', [], 'a\\u0009b'],
      [add({ events: 'a,'.repeat(501) }), 'event_count', [500]],
      [add({ events: 'a.b, c*d' }), 'events', [], 'c*d'],
      [add({ environment: '' }), 'environment'],
      [add({ environment: 'staging' }), 'environment'],
      [add({ headers: lines(21, () => 'X-Key: 1') }), 'header_count', [20]],
      [add({ headers: 'Webhook-Id: 1' }), 'header_reserved', ['Webhook-Id']],
      [add({ headers: 'X-Key: a\tb' }), 'header_characters', ['X-Key']],
      [add({ headers: 'X-Key:' }), 'header_length', ['X-Key', 4096]],
      [add({ headers: 'no colon' }), 'headers'],
      [add({ rate_limit: '1000001' }), 'rate_limit_range', [1, 1000000]],
      [add({ rate_limit: '1e3' }), 'rate_limit', [], '1e3'],
      [add({ secret: 'x'.repeat(1025) }), 'secret_length', [1024]],
      [add({ secret: 'short' }), 'secret_standard', ['whsec_', 16]],
      [() => submit(`${ed25519}/secret/replace`, { secret: 'short' }), 'secret_ed25519', ['whsk_']],
      [() => submit(`${ryh}/secret/replace`, { secret: 'a\tb' }), 'secret_text'],
      [() => submit(`${ryh}/secret/renew`), 'renewal'],
      [() => submit(`${ryh}/edit`, { description: 'x'.repeat(501) }), 'description_length', [500]],
      [() => search('type=a+b'), 'events', [], 'a b'],
      [() => search('since=20301-01-01T00:00'), 'time', [], '20301-01-01T00:00:00Z'],
      [() => search('cursor=stale'), 'input'],
      [addOneTooMany, 'target_count'],
    ];
    for (const [request, name, values = [], atFault] of cases) {
      const [, banner] = (await request()).text.match(/role="alert">(.*?)<\/div>/s);
      const advice = german[`refused_${name}`].replace(/{(\d)}/g, (_, index) => values[index]);
      const shown = banner.replace(/<.+?>/g, '').replaceAll('&quot;', '"').replace(/\s+/g, ' ').trim();
      assert.equal(shown, atFault ? `${advice} ${german.you_entered} "${atFault}"` : advice);
    }
    const provoked = ['url_blocked', ...cases.map(([, name]) => name)].map((name) => `refused_${name}`);
    assert.deepEqual(new Set(provoked), new Set(Object.keys(german).filter((key) => /^refused_/.test(key))));
  });

  await t.test("a blocked address is refused without the operator's advice", async () => {
    const strict = system.start(['serve', '--listen', '127.0.0.1:0', '--no-worker'], {
      env: { DEPESCHE_ALLOW_NETWORK: '::1/128' },
    });
    const [origin] = await strict.waitForOutput(/http:\/\/127\.0\.0\.1:\d+/);
    const { text } = await site.visit('POST', `${origin}/portal/acme/targets/new`, {
      cookie,
      form: { csrf, ...valid },
    });
    assert.match(text, /Adresse ist nicht öffentlich/);
    assert.doesNotMatch(text, /allow-network/);
  });

  await t.test("a form that cannot be read is refused in that language too, not the browser's", async () => {
    for (const [description, status] of [
      ['x'.repeat(128 * 1024), 413],
      ['\0', 400],
    ]) {
      const answer = await submit('new', { description });
      assert.equal(answer.status, status);
      assert.equal(answer.text.match(/<h1>(.*)<\/h1>/)[1], german[`error_${status}`]);
    }
  });
});
