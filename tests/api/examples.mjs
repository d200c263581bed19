// A request that works, for any operation of the OpenAPI document.
import { pathTo } from '../support/site.mjs';

const replay = { body: { all: true, since: '1h', types: ['order.*'] } };
const inputs = {
  publish: { query: '?type=order.paid&envelope=true', body: { id: 1 } },
  publishBulk: { query: '?type=order.paid', body: '{"id": 1}\n{"id": 2}\n' },
  cancelMessage: { body: { erase: true } },
  replayTarget: replay,
  replayTenant: replay,
  replayAllTargets: replay,
  updateTarget: { body: { description: 'ERP', rate_limit: 5, events: ['order.*'] } },
  resumeTarget: { body: { replay: true } },
  createTenant: { body: { id: 'new', owner_email: 'owner@new.example', language: 'de', name: 'Neu' } },
  updateTenant: { body: { name: 'Acme' } },
  createPortalLink: { body: { role: 'owner', base_url: 'https://webhooks.example', valid_for: '5m' } },
  createPolicy: { body: { name: 'quick', from: 'standard', set: { timeout: '2s' } } },
  showSchedule: { query: '?outage=1h' },
  createApiKey: { body: { name: 'another' } },
  setSetting: { body: { value: '9d' } },
};

/** The document's operations, each with its `method` and `path`. Those that remove something come last. */
export function operationsOf(document) {
  const removal = ({ method, path }) => (method === 'DELETE' ? 1000 - path.length : 0);
  return Object.entries(document.paths)
    .flatMap(([path, item]) =>
      Object.entries(item).map(([method, operation]) => ({
        ...operation,
        method: method.toUpperCase(),
        path,
      })),
    )
    .sort((a, b) => removal(a) - removal(b));
}

/** `{ path, body }`. An API key named "spare" must exist. */
export function exampleFor(operation, customer, receiver) {
  const addTarget = { body: { url: receiver.url('/added') } };
  const { query = '', body } = { ...inputs, addTarget }[operation.operationId] ?? {};
  const values = { ...customer, policy: 'standard', name: 'spare', key: 'retention' };
  return { path: pathTo(operation.path, values) + query, body };
}
