import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import { describe, test } from 'node:test';
import { assertRefused, hasty, oneTargetWithMail, waitUntilDisabled } from '../lifecycle/helpers.mjs';
import {
  certificate,
  freePort,
  gate,
  inTurn,
  listen,
  makeCertificate,
  sleep,
  startReceiver,
  startSmtpServer,
  waitFor,
} from '../support/index.mjs';

/** A target that a 410 will disable as soon as a worker runs. */
async function aboutToBeDisabled(t, smtp) {
  const scenario = await oneTargetWithMail(t, () => 410, { smtp });
  await scenario.system.publish();
  return scenario;
}

async function set(system, settings) {
  for (const [key, value] of Object.entries(settings)) await system.json('setting', 'set', key, value);
}

async function waitForStatus(system, pattern) {
  let printed;
  const matches = async () => pattern.test((printed = (await system.run(['status'])).stdout));
  await waitFor(() => `${pattern} in ${printed}`, matches, { intervalMs: 200 });
}

const outbox = (system) => system.database.value(`SELECT string_agg(state, ',') FROM depesche.outbox`);

describe('what a mail says', { concurrency: 4 }, () => {
  for (const [language, subject, resume] of [
    ['en', /^Vergabe-Büro: .* disabled$/, 'Resume delivery'],
    ['de', /^Vergabe-Büro: .* deaktiviert$/, 'Zustellung wieder aufnehmen'],
  ]) {
    test(`D3, D7: the notice names the target, the cause and how to resume, as text and HTML (${language})`, async (t) => {
      const { system, receiver, target, smtp } = await aboutToBeDisabled(t);
      await system.json('tenant', 'update', 'acme', '--language', language);
      await system.json('target', 'update', target.id, '--url', receiver.url('/hook?token=private'));
      const link = 'https://shop.example/settings';
      await set(system, {
        product_name: 'Vergabe-Büro',
        settings_url: link,
        support_email: 'help@shop.example',
      });
      system.startWorker({ env: { DEPESCHE_MAIL_FROM: 'Müller, Söhne <webhooks@shop.example>' } });
      const [mail] = await smtp.waitForMails(1);

      assert.match(mail.subject, subject);
      assert.deepEqual(mail.from.value, [{ name: 'Müller, Söhne', address: 'webhooks@shop.example' }]);
      assert.equal(mail.replyTo.text, 'help@shop.example');
      for (const form of [mail.text, mail.html]) {
        for (const part of [target.id, '127.0.0.1', '410', resume, link]) {
          assert.ok(form.includes(part), part);
        }
        assert.doesNotMatch(form, /private/);
      }
      assert.match(mail.raw, /^([\t -~]{0,998}\r\n)*$/);
    });
  }

  test('D3: a target that is resumed and disabled again makes a second notice', async (t) => {
    const { system, target, smtp } = await aboutToBeDisabled(t);
    system.startWorker();
    await smtp.waitForMails(1);
    await system.json('target', 'resume', target.id, '--replay');
    const [first, second] = await smtp.waitForMails(2);
    assert.notEqual(second.messageId, first.messageId);
    assert.ok(second.text.includes(target.id));
  });

  test("a tenant's name can inject neither a header, HTML, a template nor a terminal escape", async (t) => {
    const { system, smtp } = await aboutToBeDisabled(t);
    const name = 'A\r\nBcc: x@other.example\r\n.\r\n<img src=x>"{{product}}\u001b[2J';
    await system.database.query(`SELECT depesche.ensure_tenant('acme', name => $1)`, [name]);
    await system.database.query('UPDATE depesche.settings SET product_name = $1, support_email = $1', [name]);
    system.startWorker();
    const [mail] = await smtp.waitForMails(1);
    assert.deepEqual(mail.recipients, ['owner@acme.example']);
    assert.deepEqual([mail.bcc, mail.replyTo], [undefined, undefined]);
    assert.ok(mail.html.includes('&lt;img src=x&gt;&quot;{{product}}') && !mail.html.includes('<img'));
    assert.ok(mail.text.includes('<img src=x>"{{product}}'));
    assert.ok(!`${mail.subject}${mail.text}${mail.html}`.includes('\u001b'));
  });

  test('D6: with three workers, the digests name each discard exactly once, a long list in an attachment', async (t) => {
    const { system, smtp } = await oneTargetWithMail(t, () => 500, { policy: hasty });
    for (let n = 0; n < 3; n++) system.startWorker();
    const many = await system.publishMany(200, { type: 'bid.received' });
    await system.waitUntilDrained();
    await set(system, { digest_interval: '1s' });
    const [long] = await smtp.waitForMails(1);
    const rows = long.attachments[0].content.toString().trim().split('\r\n').slice(1);
    assert.deepEqual(
      rows.map((row) => row.split(',', 2).join()).sort(),
      many.map((id) => `${id},bid.received`),
    );

    const single = await system.publish();
    const [, short] = await smtp.waitForMails(2);
    assert.deepEqual(short.text.match(/msg_\w+ +\S+/g), [`${single}  tender.published`]);
    assert.ok(short.html.includes(single));
    assert.deepEqual(short.attachments, []);
    await sleep(2500);
    assert.equal(smtp.mails.length, 2);
  });

  test('Y1, D6: a digest names a message that retention has removed since', async (t) => {
    const { system, receiver, smtp } = await oneTargetWithMail(t, () => 500, { policy: hasty });
    await set(system, { retention: '1s' });
    const id = await system.publish();
    system.startWorker();
    await receiver.waitForRequests(2);
    await waitFor('its removal', () =>
      system.database.value('SELECT NOT EXISTS (SELECT FROM depesche.messages)'),
    );
    await set(system, { digest_interval: '1s' });
    assert.ok((await smtp.waitForMails(1))[0].text.includes(id));
  });
});

describe('sending mail', { concurrency: 4 }, () => {
  test('D7: mail waits while no server is set or it is down or busy, which status shows, and then goes once', async (t) => {
    const { system, target } = await aboutToBeDisabled(t);
    const withoutMail = system.startWorker({ env: { DEPESCHE_SMTP_URL: undefined } });
    await waitUntilDisabled(system, target);
    await waitForStatus(system, /1 waiting.*smtp/is);
    await withoutMail.stop();

    const port = await freePort();
    const worker = system.startWorker({ env: { DEPESCHE_SMTP_URL: `smtp://127.0.0.1:${port}` } });
    await waitForStatus(system, /connect/i);
    const smtp = await startSmtpServer(t, {
      port,
      refuse: () => (smtp.refused.length === 0 ? 451 : undefined),
    });
    const [mail] = await smtp.waitForMails(1);
    assert.equal(mail.messageId, smtp.refused[0].messageId);
    await waitFor('the record', async () => (await outbox(system)) === 'sent');
    assert.equal(worker.output.match(/will be retried/g).length, 1);
  });

  const objection = (responseCode) => (_address, _session, done) =>
    done(Object.assign(new Error('no'), { responseCode }));

  for (const [what, smtp] of [
    ['recipient', { onRcptTo: objection(550) }],
    ['content', { refuse: () => 550 }],
  ]) {
    test(`D7: mail whose ${what} is refused for good is given up, which status shows`, async (t) => {
      const { system } = await aboutToBeDisabled(t, smtp);
      system.startWorker();
      await waitForStatus(system, /550/);
      assert.equal(await outbox(system), 'refused');
    });
  }

  for (const [what, smtp] of [
    ['sender', { onMailFrom: objection(553) }],
    ['missing login', { authOptional: false }],
  ]) {
    test(`D7: a server that objects to our ${what} does not cost the mail`, async (t) => {
      const { system } = await aboutToBeDisabled(t, smtp);
      system.startWorker();
      await waitForStatus(system, /answered 5\d\d/);
      assert.equal(await outbox(system), 'waiting');
    });
  }

  test('D7: logs in over TLS, but only to a server that it can verify', async (t) => {
    const onAuth = ({ username, password }, _session, done) =>
      done(null, { user: `${username} ${password}` });
    const { system, smtp } = await aboutToBeDisabled(t, { tls: 'implicit', onAuth });
    const impostor = await startSmtpServer(t, {
      tls: 'implicit',
      onAuth,
      ...makeCertificate(['IP:127.0.0.1']),
    });
    const settingsFor = ({ url }) => ({
      env: { DEPESCHE_SMTP_URL: url.replace('//', '//me%40shop:hunter2@') },
    });
    const misled = system.startWorker(settingsFor(impostor));
    await misled.waitForOutput(/certificate/);
    await misled.stop();
    system.startWorker(settingsFor(smtp));
    const [mail] = await smtp.waitForMails(1);
    assert.deepEqual([mail.secure, mail.user, impostor.mails], [true, 'me@shop hunter2', []]);
    assert.doesNotMatch(misled.output, /hunter2/);
  });

  test('D7: a server that is not named as loopback must offer STARTTLS', async (t) => {
    const own = makeCertificate(['DNS:mail.localhost']);
    const { system, smtp } = await aboutToBeDisabled(t, { tls: 'starttls', ...own });
    fs.appendFileSync(own.certFile, certificate().cert);
    system.env.DEPESCHE_CA_FILE = own.certFile;
    const plain = await startSmtpServer(t);
    // libcurl itself resolves any name under localhost to loopback.
    const settingsFor = ({ port }) => ({ env: { DEPESCHE_SMTP_URL: `smtp://mail.localhost:${port}` } });
    const refusing = system.startWorker(settingsFor(plain));
    await refusing.waitForOutput(/STARTTLS/);
    await refusing.stop();
    system.startWorker(settingsFor(smtp));
    assert.equal((await smtp.waitForMails(1))[0].secure, true);
    assert.deepEqual(plain.mails, []);
  });

  test('D7: a relay on loopback gets STARTTLS if it offers it, whatever its certificate', async (t) => {
    const { system, smtp } = await aboutToBeDisabled(t, {
      tls: 'starttls',
      ...makeCertificate(['DNS:relay']),
    });
    system.startWorker();
    assert.equal((await smtp.waitForMails(1))[0].secure, true);
  });

  test('a server that hangs holds up neither retention nor a stop, and the mail goes to the next worker', async (t) => {
    const { system, smtp } = await aboutToBeDisabled(t);
    await set(system, { retention: '1s' });
    const connected = gate();
    const port = await listen(t, net.createServer(connected.open));
    const worker = system.startWorker({ env: { DEPESCHE_SMTP_URL: `smtp://127.0.0.1:${port}` } });
    const socket = await connected;
    await waitFor('retention', () =>
      system.database.value('SELECT NOT EXISTS (SELECT FROM depesche.messages)'),
    );
    assert.equal((await worker.stop()).code, 0);
    socket.destroy();
    assert.match(await system.database.value('SELECT last_error FROM depesche.outbox'), /stopped/);
    system.startWorker();
    await smtp.waitForMails(1);
  });

  test('D7, D8: with mail turned off none is queued, and the operator still hears of everything', async (t) => {
    const { system, target } = await oneTargetWithMail(t, inTurn(500, 500, 410), { policy: hasty });
    const backend = await startReceiver(t);
    await system.addTarget({ tenant: 'operator', url: backend.url() });
    await set(system, { mail: 'off' });
    system.startWorker();
    await system.waitForState(await system.publish(), 'discarded');
    await system.publish();
    await waitUntilDisabled(system, target);
    await backend.waitForRequests(2);
    assert.equal(await outbox(system), null);
    assert.deepEqual(await system.database.query('SELECT FROM depesche.digest_entries'), []);
  });

  test('a worker refuses to start with SMTP settings that cannot work', async (t) => {
    const { system } = await aboutToBeDisabled(t);
    await assertRefused(system, ['worker'], /--mail-from/, { env: { DEPESCHE_MAIL_FROM: undefined } });
  });

  test('doctor tries the server and sends no mail', async (t) => {
    const { system, smtp } = await aboutToBeDisabled(t);
    assert.doesNotMatch((await system.run(['doctor'])).stdout, /cannot use the SMTP server/);
    const env = { DEPESCHE_SMTP_URL: `smtp://127.0.0.1:${await freePort()}` };
    assert.match((await system.run(['doctor'], { env })).stdout, /cannot use the SMTP server/);
    assert.deepEqual(smtp.mails, []);
  });
});
