import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from './scope.mjs';

/** A self-signed certificate for names such as `DNS:localhost` and `IP:::1`, as files and as PEM text. */
export function makeCertificate(names, env = {}) {
  const folder = temporaryFolder();
  const [certFile, keyFile] = ['cert.pem', 'key.pem'].map((name) => path.join(folder, name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30'.split(' ');
  const subject = ['-subj', `/CN=${path.basename(folder)}`, '-addext', `subjectAltName=${names}`];
  execFileSync('openssl', [...request, ...subject, '-out', certFile, '-keyout', keyFile], {
    stdio: 'pipe',
    env: { ...process.env, ...env },
  });
  return {
    certFile,
    keyFile,
    cert: fs.readFileSync(certFile, 'utf8'),
    key: fs.readFileSync(keyFile, 'utf8'),
  };
}

let shared;

/** The certificate that this process's receivers show and its workers trust. */
export function certificate() {
  shared ??= makeCertificate(['DNS:localhost', 'DNS:*.hooks.test', 'IP:127.0.0.1', 'IP:::1']);
  return shared;
}
