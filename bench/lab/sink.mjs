// The receivers: one nginx, since it takes little of the CPU that the contestants share with it.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { freePort, start, temporaryFolder, waitFor } from './support.mjs';
/** @import { Certificate, Scope } from './support.mjs' */

/** Each receiver has its own loopback address, as real receivers have their own hosts. */
export const hosts = Array.from({ length: 100 }, (_, n) => `127.0.1.${n + 1}`);

/** @type {(ports: { port: number, statusPort: number }, tls: Certificate) => string} */
const configuration = ({ port, statusPort }, { certFile, keyFile }) => `
  load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
  daemon off; master_process off; pid nginx.pid; error_log stderr;
  events { worker_connections 24000; }
  http {
    access_log off; keepalive_requests 100000000; client_max_body_size 2m; client_body_in_single_buffer on;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    ssl_certificate ${certFile}; ssl_certificate_key ${keyFile}; ssl_protocols TLSv1.3;
    map $request_body $sent { '~^."sent":([0-9.]+)' $1; }
    log_format timed '$sent $msec';
    server {
      ${hosts.map((host) => `listen ${host}:${port} ssl backlog=4096;`).join(' ')}
      location /fast/ { return 204; }
      location /slow/ { echo_read_request_body; echo_sleep $arg_seconds; echo_status 204; echo -n ''; }
      location /timed/ { echo_read_request_body; echo_status 204; echo -n ''; access_log timed.log timed buffer=256k flush=50ms; }
    }
    server { listen 127.0.0.1:${statusPort}; location / { stub_status; } }
  }`;

class Sink {
  #ownRequests = 0;

  /** @param {string} folder @param {{ port: number, statusPort: number }} ports */
  constructor(folder, ports) {
    this.timedLog = path.join(folder, 'timed.log');
    this.ports = ports;
  }

  /**
   * `fast` answers at once, `slow` after `seconds`, and `timed` notes when each body says it was sent.
   * @param {'fast' | 'slow' | 'timed'} kind @param {number} count @param {number} [seconds]
   */
  urls(kind, count, seconds) {
    const query = seconds ? `?seconds=${seconds}` : '';
    return Array.from(
      { length: count },
      (_, n) => `https://${hosts[n % hosts.length]}:${this.ports.port}/${kind}/${n}${query}`,
    );
  }

  async received() {
    const page = await (await request(`http://127.0.0.1:${this.ports.statusPort}/`)).body.text();
    return Number(/\d+ \d+ (\d+)/.exec(page)?.[1]) - ++this.#ownRequests;
  }

  /**
   * Calls `start`, then gives the requests per second from the first arrival until `count` have arrived.
   * @param {number} count @param {() => void} start
   */
  async arrivalsPerSecond(count, start) {
    const before = await this.received();
    const deadline = performance.now() + 120_000;
    start();
    let first;
    for (; performance.now() < deadline; await sleep(20)) {
      const seen = (await this.received()) - before;
      const now = performance.now();
      if (first && seen >= count) return (seen - first.seen) / ((now - first.now) / 1000);
      if (seen > 0) first ??= { seen, now };
    }
    throw new Error(`only ${(await this.received()) - before} of ${count} requests arrived`);
  }

  /** @param {number} total */
  untilReceived(total) {
    return waitFor(`request number ${total}`, async () => (await this.received()) >= total);
  }

  /** What `timed` receivers got since the last call, in Unix seconds. */
  async takeTimings() {
    await sleep(100); // nginx flushes its log.
    const lines = fs.readFileSync(this.timedLog, 'utf8').split('\n').filter(Boolean);
    fs.truncateSync(this.timedLog);
    return lines.map((line) => line.split(' ').map(Number)).map(([sent, arrived]) => ({ sent, arrived }));
  }
}

/** @param {Scope} scope @param {Certificate} tls */
export async function startSink(scope, tls) {
  const folder = temporaryFolder();
  const ports = { port: await freePort(), statusPort: await freePort() };
  fs.writeFileSync(path.join(folder, 'nginx.conf'), configuration(ports, tls));
  const nginx = start(scope, '/usr/sbin/nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr']);
  const sink = new Sink(folder, ports);
  await waitFor(
    () => `nginx to start: ${nginx.output}`,
    () =>
      sink.received().then(
        () => true,
        () => false,
      ),
    { timeoutMs: 10_000 },
  );
  return sink;
}
