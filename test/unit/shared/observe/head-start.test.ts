import { expect, test } from '@jest/globals';
import { snapshotCluster } from '../../../../infra/kubernetes/snapshot.js';
import { headStartTest, nodesInFocus } from '../../../../shared/observe/focus.js';
import { observe } from '../../../../shared/observe/observe.js';
import { parseObject } from '../../../../shared/parse/objects/index.js';
import { node } from '../../../sandbox/nodes.js';
import { draining, scalingDown, unneeded, upgrade } from '../../../support/step.js';
import { NOW, running } from '../../../support/world.js';

/** What a sweep reads first, of a pool of `size` nodes in which `a` holds the only pod of the namespace `near`. */
async function firstRead({ going = [draining('a')], size = 50, gke = upgrade(), ...occasion }) {
  const others = Array.from({ length: size - going.length }, (_, index) => node(`n${index}`));
  const workloads = [
    running('web', { on: ['a'], namespace: 'near' }),
    running('api', { on: ['n0'], namespace: 'far' }),
  ];
  const readers = {
    cluster: snapshotCluster(JSON.stringify([going, others, workloads].flat(Infinity)), 'the test'),
    gke: { operations: async () => gke.operations, cluster: async () => gke.cluster, upgradeDetails: async () => ({}) },
  };
  const sweep = { now: NOW, isSweep: true, searchMarks: true, arrivals: [], incidents: [], knownDrains: [] };
  const { snapshot, isHeadStart = false, hasAllMarks } = await observe(readers, { ...sweep, ...occasion });
  return { namespaces: snapshot.namespacesRead, isHeadStart, hasAllMarks };
}

const cordonedByPerson = { ...node('a'), spec: { unschedulable: true } };

test.each([
  ["GKE's drain", {}],
  ["the autoscaler's drain", { going: [scalingDown('a')] }],
  ['a new drain beside a known one', { going: [draining('a'), draining('b')], size: 100, knownDrains: ['b'] }],
  ['a batch of drains for which a read was dropped', { going: [draining('a'), draining('b')], hasGivenWay: true }],
  ['a drain, while an account waits for a look elsewhere', { unsettled: ['far'] }],
])('in a large pool, %s is read ahead of the whole cluster', async (_, scene) => {
  expect(await firstRead(scene)).toEqual({ namespaces: new Set(['near']), isHeadStart: true, hasAllMarks: false });
});

test.each([
  ['the pool is small', { size: 49 }],
  ['much of the pool is in drain', { going: [draining('a'), draining('b')] }],
  ['the last look saw the drain', { knownDrains: ['a'] }],
  ['the pass has had its head start', { knownDrains: undefined }],
  ['a person cordoned the node', { going: [cordonedByPerson] }],
  ['the node is only unneeded', { going: [unneeded('a')] }],
  ['blue-green has cordoned the node', { gke: upgrade({ pool: { strategy: 'blue-green', blueGreen: {} } }) }],
])('the whole cluster is read at once when %s', async (_, scene) => {
  expect(await firstRead(scene)).toEqual({ namespaces: 'all', isHeadStart: false, hasAllMarks: true });
});

test.each([
  ["GKE's drain", true, { changed: draining('a') }],
  ["the autoscaler's drain", true, { changed: scalingDown('a') }],
  ['a new drain beside a known one', true, { changed: draining('a'), going: [draining('b')], size: 100 }],
  ['a drain that the read began with', false, { changed: draining('b'), going: [draining('b')], size: 100 }],
  ['a drain in a small pool', false, { changed: draining('a'), size: 49 }],
  ['one drain too many', false, { changed: draining('a'), going: [draining('b')], size: 99 }],
  ["a person's cordon", false, { changed: cordonedByPerson }],
  ['a node that is only unneeded', false, { changed: unneeded('a') }],
  [
    "blue-green's cordon",
    false,
    { changed: draining('a'), gke: upgrade({ pool: { strategy: 'blue-green', blueGreen: {} } }) },
  ],
])(
  'a read of the whole cluster gives way to %s: %s',
  (_, isUrgent, { changed, going = [], size = 50, gke = upgrade() }) => {
    const others = Array.from({ length: size - going.length }, (_, index) => node(`n${index}`));
    const nodes = [...going, ...others].map((raw) => parseObject('nodes', raw));
    const sweep = { now: NOW, isSweep: true, arrivals: [], incidents: [], knownDrains: [] };

    expect(
      headStartTest(sweep, nodes, nodesInFocus(sweep, nodes, gke), gke)?.(parseObject('nodes', changed)) ?? false,
    ).toBe(isUrgent);
  },
);

test('outside an upgrade, a drain is all that there is to read', async () => {
  const read = await firstRead({ going: [scalingDown('a')], gke: { operations: [] } });
  expect(read).toEqual({ namespaces: new Set(['near']), isHeadStart: false, hasAllMarks: true });
});
