// `depesche serve`, with plain clients for its API and its portal.
import assert from 'node:assert/strict';

class Site {
  constructor(system, program, url, key) {
    Object.assign(this, { system, program, url, key });
  }

  /** `{ status, headers, body }`. It uses the operator's key unless `key` is given, and none for null. */
  async call(method, path, { key = this.key, body, headers } = {}) {
    const raw = body === undefined || typeof body === 'string' || Buffer.isBuffer(body);
    const response = await fetch(this.url + path, {
      method,
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
      body: raw ? body : JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text ? JSON.parse(text) : undefined };
  }

  /** The body of a call that must succeed. */
  async ok(method, path, body) {
    const response = await this.call(method, path, { body });
    assert.ok(response.status < 300, `${method} ${path}: ${JSON.stringify(response.body)}`);
    return response.body;
  }

  async link(tenant, role, more) {
    const request = { role, base_url: this.url, ...more };
    return (await this.ok('POST', `/v1/tenants/${tenant}/portal-links`, request)).url;
  }

  /** One request to the portal, with no redirect followed: `{ status, headers, text }`. */
  async visit(method, path, { cookie, form, headers } = {}) {
    const response = await fetch(new URL(path, this.url), {
      method,
      redirect: 'manual',
      headers: { ...(cookie && { cookie }), ...headers },
      body: method === 'POST' ? new URLSearchParams(form) : undefined,
    });
    return { status: response.status, headers: response.headers, text: await response.text() };
  }

  /** A session's `{ cookie, csrf }`. */
  async signIn(tenant, role, more) {
    const { headers } = await this.visit('GET', await this.link(tenant, role, more));
    const cookie = headers.get('set-cookie').split(';')[0];
    const { text } = await this.visit('GET', headers.get('location'), { cookie });
    return { cookie, csrf: text.match(/name="csrf" value="(.+?)"/)[1] };
  }
}

export async function startSite(system, { args = [], keyName = 'backend' } = {}) {
  const { key } = await system.json('api-key', 'create', keyName);
  const program = system.start(['serve', '--listen', '127.0.0.1:0', ...args]);
  const [url] = await program.waitForOutput(/https?:\/\/127\.0\.0\.1:\d+/);
  return new Site(system, program, url, key);
}

/** A tenant with a target at /ID/url-token and a message for it. */
export async function addCustomer(site, receiver, id) {
  const home = `/v1/tenants/${id}`;
  await site.ok('POST', '/v1/tenants', { id, owner_email: `owner@${id}.example` });
  const url = receiver.url(`/${id}/url-token`);
  const target = await site.ok('POST', `${home}/targets`, { url, headers: ['X-Key: header-token'] });
  const message = await site.ok('POST', `${home}/messages?type=order.paid`, { only: `for ${id}` });
  return { tenant: id, target: target.id, secret: target.secret, message: message.id };
}

/** Fills a route's placeholders. */
export const pathTo = (pattern, values) => pattern.replace(/{(\w+)}/g, (_, name) => values[name]);

/** Every row of every table, to show that a request changed nothing. No worker may be running. */
export function storedRows(database) {
  return database.value(
    `SELECT string_agg(query_to_xml(format('SELECT t::text FROM depesche.%I t ORDER BY 1', tablename), true, false, '')::text,
                       '' ORDER BY tablename)
     FROM pg_tables WHERE schemaname = 'depesche'`,
  );
}
