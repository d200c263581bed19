import { buffer } from 'node:stream/consumers';
import { simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';
import { certificate } from './certificate.mjs';
import { listen } from './network.mjs';
import { waitFor } from './wait.mjs';

/**
 * An SMTP server. `mails` holds what it accepted, as mailparser reads it (`subject`, `text`, `html`,
 * `attachments`, `headers`), plus `raw`, `recipients`, `secure` and `user`. `refuse(mail)`, which can be assigned
 * later too, may return a code such as 451 or 550; those mails go to `refused`. `tls` is 'none', 'starttls' or
 * 'implicit'. Other options go to smtp-server (`onRcptTo`, `onAuth`).
 */
export async function startSmtpServer(owner, { refuse = () => {}, tls = 'none', port, ...options } = {}) {
  const smtp = {
    mails: [],
    refused: [],
    refuse,
    async waitForMails(count, limits) {
      await waitFor(
        () => `${count} mails, got ${smtp.mails.length}`,
        () => smtp.mails.length >= count,
        limits,
      );
      return smtp.mails;
    },
  };
  const receive = async (stream, { envelope, secure, user }) => {
    const raw = await buffer(stream);
    const recipients = envelope.rcptTo.map(({ address }) => address);
    const mail = { ...(await simpleParser(raw)), raw: raw.toString(), recipients, secure, user };
    const responseCode = await smtp.refuse(mail);
    (responseCode ? smtp.refused : smtp.mails).push(mail);
    if (responseCode) throw Object.assign(new Error('refused by the test'), { responseCode });
  };
  const { cert, key } = certificate();
  const server = new SMTPServer({
    cert,
    key,
    secure: tls === 'implicit',
    disabledCommands: tls === 'starttls' ? [] : ['STARTTLS'],
    authOptional: true,
    disableReverseLookup: true,
    onData: (stream, session, done) => receive(stream, session).then(() => done(), done),
    ...options,
  });
  server.on('error', () => {}); // A client that hangs up, as killed workers do.
  smtp.port = await listen(owner, server.server, { port });
  smtp.url = `${tls === 'implicit' ? 'smtps' : 'smtp'}://127.0.0.1:${smtp.port}`;
  return smtp;
}
