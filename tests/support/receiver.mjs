import https from 'node:https';
import { Webhook } from 'standardwebhooks';
import { certificate } from './certificate.mjs';
import { listen } from './network.mjs';
import { waitFor } from './wait.mjs';

/** Throws unless the official Standard Webhooks library accepts the request. */
export function verify(secret, request) {
  new Webhook(secret).verify(request.body, request.headers);
}

class Receiver {
  /**
   * Oldest first, each `{ index, id, method, path, headers, body, at, inFlight, status, endedAt }`. `body` is
   * a Buffer, times are Unix milliseconds, and `inFlight` counts the open requests to its path, itself too.
   */
  requests = [];
  connections = 0;
  #inFlight = new Map();

  constructor(answer, host, { cert, key }) {
    this.answer = answer;
    this.host = host;
    this.server = https.createServer({ cert, key, keepAliveTimeout: 60_000 }, (incoming, response) => {
      const chunks = [];
      incoming.on('data', (chunk) => chunks.push(chunk));
      incoming.on('end', () => this.#handle(incoming, Buffer.concat(chunks), response));
    });
    this.server.on('connection', () => this.connections++);
  }

  /** Give each target a path of its own, and its requests are counted apart. */
  url(path = '/hook') {
    return `https://${this.host.includes(':') ? `[${this.host}]` : this.host}:${this.port}${path}`;
  }

  to(path) {
    return this.requests.filter((request) => request.path === path);
  }

  inFlight(path = '/hook') {
    return this.#inFlight.get(path) ?? 0;
  }

  peakInFlight(path = '/hook') {
    return this.to(path).reduce((peak, request) => Math.max(peak, request.inFlight), 0);
  }

  /** Waits until there are at least `count` requests, and returns them all. */
  async waitForRequests(count, options) {
    const progress = () => `${count} requests, got ${this.requests.length}`;
    await waitFor(progress, () => this.requests.length >= count, options);
    return this.requests;
  }

  async #handle({ method, url: path, headers }, body, response) {
    const id = headers['webhook-id'] ?? headers['x-ryh-event-id'];
    const inFlight = this.inFlight(path) + 1;
    const request = {
      index: this.requests.length,
      id,
      method,
      path,
      headers,
      body,
      at: Date.now(),
      inFlight,
    };
    this.#inFlight.set(path, inFlight);
    this.requests.push(request);

    const release = () => {
      if (request.endedAt) return;
      request.endedAt = Date.now();
      this.#inFlight.set(path, this.inFlight(path) - 1);
    };
    // The socket's own events come first: 'close' may follow the sender's next request.
    const { socket } = response.req;
    socket.on('end', release).on('error', release);
    response.on('close', () => {
      socket.off('end', release).off('error', release);
      release();
    });

    const answer = await this.answer(request, response);
    if (answer === undefined || request.endedAt) return;
    const reply = typeof answer === 'number' ? { status: answer } : answer;
    request.status = reply.status;
    release();
    response.writeHead(reply.status, reply.headers).end(reply.body);
  }
}

/**
 * An HTTPS server that records every request. `answer(request, response)` returns, or resolves to, a status or
 * `{ status, headers, body }`; or nothing, to hang or to use `response` itself. Assign `receiver.answer` to
 * change it later.
 */
export async function startReceiver(owner, answer = () => 204, { host = '127.0.0.1', port, tls } = {}) {
  const receiver = new Receiver(answer, host, tls ?? certificate());
  receiver.port = await listen(owner, receiver.server, { host, port });
  return receiver;
}
