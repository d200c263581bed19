// The commands and settings of docker-compose.yml, run as plain processes on loopback.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parse } from 'yaml';
import {
  freePort,
  preload,
  run,
  startReceiver,
  startSmtpServer,
  startSystem,
  waitFor,
} from '../support/index.mjs';
import { projectFile, succeeded } from './support.mjs';

const { services } = parse(projectFile('docker-compose.yml'), { merge: true });

test('no secret is built in', () => {
  const settings = Object.values(services).flatMap(({ environment }) => Object.entries(environment));
  const secrets = settings.filter(([name]) => /PASSWORD|SECRET/.test(name));
  assert.ok(secrets.length > 0);
  for (const [, value] of secrets) assert.match(value, /^\$\{\w+:\?/);
});

test('its services migrate, become healthy, deliver and mail', async (t) => {
  const system = await startSystem(t, { migrate: false, env: await preload('resolver') });
  const smtp = await startSmtpServer(t, { tls: 'starttls' });
  const receiver = await startReceiver(t, () => 410);
  // Only what names another container, a volume or .env is replaced.
  const envOf = ({ environment }) => ({
    ...environment,
    ...system.env,
    DEPESCHE_SMTP_URL: `smtp://mail.hooks.test:${smtp.port}`,
  });

  async function startHealthy(service) {
    const port = await freePort();
    const local = (words) => words.map((word) => word.replace(/\d[\d.]+:\d+/, `127.0.0.1:${port}`));
    const portOf = (words) => words.at(-1).match(/:(\d+)/)[1];
    assert.equal(portOf(service.healthcheck.test), portOf(service.command));
    const program = system.start(local(service.command), { env: envOf(service) });
    const [, checker, ...args] = local(service.healthcheck.test);
    const healthy = async () => (await run(checker, args, { env: { no_proxy: '*' } })).code === 0;
    await waitFor(() => `health: ${program.output}`, healthy, { intervalMs: 100 });
    return program;
  }

  succeeded(await system.run(services.migrate.command, { env: envOf(services.migrate) }));
  const workers = Array(services.worker.deploy.replicas).fill(services.worker);
  const programs = await Promise.all([services.serve, ...workers].map(startHealthy));
  assert.equal((await system.json('status')).workers.length, workers.length);

  await system.addTarget({ url: receiver.url() });
  await system.publish();
  const [mail] = await smtp.waitForMails(1);
  assert.ok(mail.secure);
  assert.equal(mail.from.value[0].address, services.worker.environment.DEPESCHE_MAIL_FROM);
  for (const program of programs) assert.deepEqual(await program.stop(), { code: 0, signal: null });
});
