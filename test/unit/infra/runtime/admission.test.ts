import { expect, test } from '@jest/globals';
import { checkAdmission } from '../../../../infra/runtime/doctor/admission.js';
import { parseConfig } from '../../../../shared/config/config.js';
import { OutsideError } from '../../../../shared/model/failure.js';

const settings = { mode: 'act', clusters: [{ project: 'example-project', location: 'us-central1', name: 'prod' }] };
const [cluster] = parseConfig(JSON.stringify(settings), 'test').clusters;

const refusedBy = (policy: string) => () =>
  Promise.reject(new OutsideError('denied', `ValidatingAdmissionPolicy '${policy}' denied request`));

test.each([
  ['has a budget', async () => ({ items: [{ metadata: { namespace: 'shop', name: 'web' } }] }), [{ status: 'ok' }]],
  ['has no budget', async () => ({ items: [] }), []],
  [
    'refuses to list its budgets',
    () => Promise.reject(new OutsideError('forbidden', 'cannot list poddisruptionbudgets')),
    [{ status: 'fail', detail: 'cannot list poddisruptionbudgets', fix: expect.stringContaining('kubectl apply') }],
  ],
])('doctor judges each policy by itself in a cluster that %s', async (_, list, onStatus) => {
  const apis = {
    core: { createNamespacedPodEviction: refusedBy('drainguard-evictions') },
    policy: {
      listPodDisruptionBudgetForAllNamespaces: list,
      patchNamespacedPodDisruptionBudgetStatus: refusedBy('drainguard-budget-status'),
    },
  };
  const rights = ['create pods/eviction', 'patch poddisruptionbudgets/status'];
  expect(await checkAdmission((use) => use(apis), cluster, rights)).toMatchObject([
    { name: 'policy drainguard-evictions', status: 'ok' },
    ...onStatus.map((check) => ({ name: 'policy drainguard-budget-status', ...check })),
  ]);
});

test('"not found" shows that an eviction would be accepted, but nothing about a budget that has just gone', async () => {
  const notFound = () => Promise.reject(new OutsideError('not-found', 'not found'));
  const apis = {
    core: { createNamespacedPodEviction: notFound },
    policy: {
      listPodDisruptionBudgetForAllNamespaces: async () => ({
        items: [{ metadata: { namespace: 'shop', name: 'web' } }],
      }),
      patchNamespacedPodDisruptionBudgetStatus: notFound,
    },
  };
  const rights = ['create pods/eviction', 'patch poddisruptionbudgets/status'];
  expect(await checkAdmission((use) => use(apis), cluster, rights)).toMatchObject([
    { status: 'fail', detail: 'a foreign change would be accepted' },
    { status: 'fail', detail: 'not found', fix: expect.stringContaining('try again') },
  ]);
});
