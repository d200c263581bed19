import assert from 'node:assert/strict';
import { test } from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { startReceiver, startSystem } from '../support/index.mjs';
import { addCustomer, startSite } from '../support/site.mjs';
import { exampleFor, operationsOf } from './examples.mjs';

const resolve = (document, node) =>
  node.$ref
    ? node.$ref
        .split('/')
        .slice(1)
        .reduce((parent, name) => parent[name], document)
    : node;

/** Checks values against the document's schemas, and also refuses fields that it does not describe. */
function checkerFor(document) {
  const ajv = addFormats(new Ajv({ strictTypes: false }));
  const inlineAndClose = (key, value) => {
    const { $ref, ...own } = value ?? {};
    if (!$ref && !own.properties) return value;
    const schema = $ref ? { allOf: [{ ...resolve(document, value), $comment: 'base' }], ...own } : own;
    return own.$comment ? schema : { ...schema, unevaluatedProperties: false };
  };
  return (schema, value, what) => {
    const valid = ajv.validate(JSON.parse(JSON.stringify(schema, inlineAndClose)), value);
    assert.ok(valid, `${what}: ${JSON.stringify(ajv.errors)} in ${JSON.stringify(value)}`);
  };
}

test('every operation works, and its request, answer and refusal fit the OpenAPI document', async (t) => {
  const system = await startSystem(t);
  const receiver = await startReceiver(t, ({ index }) => (index === 0 ? { status: 500, body: 'oops' } : 204));
  const site = await startSite(system);
  const customer = await addCustomer(site, receiver, 'acme');
  await site.ok('POST', '/v1/api-keys', { name: 'spare' });
  await system.waitForAttempts(customer.message, 1);

  const { body: document } = await site.call('GET', '/openapi.json', { key: null });
  assert.equal(document.openapi, '3.1.0');
  const check = checkerFor(document);
  const operations = operationsOf(document);
  assert.equal(new Set(operations.map(({ operationId }) => operationId)).size, operations.length);

  for (const operation of operations) {
    const { method, operationId, responses, requestBody } = operation;
    const { path, body } = exampleFor(operation, customer, receiver);
    const parameters = operation.parameters.map((parameter) => resolve(document, parameter).name);
    for (const name of new URL(path, site.url).searchParams.keys()) {
      assert.ok(parameters.includes(name), name);
    }
    if (typeof body === 'object') {
      check(resolve(document, requestBody).content['application/json'].schema, body, operationId);
    }
    for (const key of [null, site.key]) {
      const answer = await site.call(method, path, { key, body });
      const described = key ? responses[answer.status] : resolve(document, responses.default);
      assert.ok(described, `${operationId} answered ${answer.status} ${JSON.stringify(answer.body)}`);
      if (!described.content) assert.equal(answer.body, undefined);
      else check(described.content[answer.headers.get('content-type')].schema, answer.body, operationId);
    }
  }
});

test('the API returns the same objects as the commands', async (t) => {
  const system = await startSystem(t);
  const site = await startSite(system);
  const { target, message } = await addCustomer(site, await startReceiver(t), 'acme');
  await system.waitForState(message, 'delivered');
  for (const [path, ...command] of [
    [`/v1/tenants/acme/messages/${message}`, 'message', 'show', message],
    ['/v1/messages', 'message', 'list'],
    ['/v1/tenants/acme', 'tenant', 'show', 'acme'],
    [`/v1/tenants/acme/targets/${target}`, 'target', 'show', target],
    [`/v1/tenants/acme/targets/${target}/secret`, 'secret', 'show', target],
    ['/v1/policies', 'policy', 'list'],
    ['/v1/settings', 'setting', 'list'],
    ['/v1/api-keys', 'api-key', 'list'],
  ]) {
    assert.deepEqual(await site.ok('GET', path), await system.json(...command), path);
  }
});
