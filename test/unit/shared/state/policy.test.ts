import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { memoryStore } from '../../../../infra/store/memory.js';
import { parseConfig } from '../../../../shared/config/config.js';
import { matchesPattern } from '../../../../shared/model/pattern.js';
import { record } from '../../../../shared/plan/record/record.js';
import { saveIncident } from '../../../../shared/records/incidents.js';
import { trim } from '../../../../shared/records/trim.js';
import { policyOf } from '../../../../shared/state/policy.js';
import { node } from '../../../sandbox/nodes.js';
import { budget, job, namespace, service, volume } from '../../../sandbox/workloads.js';
import { inputFor, step, upgrade, upgraded } from '../../../support/step.js';
import { running } from '../../../support/world.js';

const ON_A = { on: ['a'] };
const PRESET = { preset: 'recommended' };

function policy(objects, config = {}) {
  const state = record(inputFor({ objects, config }));
  return policyOf(state, state.survey.workload('Deployment default/web'));
}

describe('a setting comes from', () => {
  const says = (move) => ({ 'drainguard/move': move });
  const inNamespace = (move) => namespace('default', { annotations: says(move) });
  const ownRules = { clusters: [{ project: 'p', location: 'l', name: 'c', rules: [{ move: 'off' }] }] };
  const cases = {
    'the pod before its workload': [
      running('web', { ...ON_A, podAnnotations: says('off'), annotations: says('auto') }),
      {},
      'off',
      /on its pod/,
    ],
    'the workload before its namespace': [
      [running('web', { ...ON_A, annotations: says('auto') }), inNamespace('off')],
      {},
      'auto',
      /on its Deployment/,
    ],
    'the namespace before a rule': [
      [running('web', ON_A), inNamespace('auto')],
      { rules: [{ move: 'off' }] },
      'auto',
      /on its namespace/,
    ],
    'the more careful of two pods': [
      running('web', { on: ['a', 'a'], podAnnotations: says('auto') }, [
        {},
        { metadata: { annotations: says('approve') } },
      ]),
      {},
      'approve',
      /pod/,
    ],
    'the next place, past a bad annotation': [
      [running('web', { ...ON_A, annotations: says('yes') }), inNamespace('off')],
      {},
      'off',
      /namespace/,
    ],
    'a mistyped move, which may have meant off': [
      [running('web', { ...ON_A, annotations: says('Off') }), service('web'), inNamespace('auto')],
      PRESET,
      'approve',
      /^an unknown value of drainguard\/move on its Deployment$/,
    ],
    'a mistyped ignore, likewise': [
      [running('web', { ...ON_A, podAnnotations: { 'drainguard/ignore': 'yes' } }), service('web')],
      PRESET,
      'approve',
      /^an unknown value of drainguard\/ignore on its pod$/,
    ],
    'a good annotation that is nearer than a mistyped one': [
      [running('web', { ...ON_A, annotations: says('auto') }), inNamespace('never')],
      {},
      'auto',
      /on its Deployment/,
    ],
    'the first rule that gives it': [
      running('web', ON_A),
      { rules: [{ priority: 'low' }, { move: 'auto' }, { move: 'off' }] },
      'auto',
      /^rules\[1\]$/,
    ],
    "the cluster's rules before the fleet's": [
      running('web', ON_A),
      { ...ownRules, rules: [{ move: 'auto' }] },
      'off',
      /cluster's rules\[0\]/,
    ],
    'a rule before the preset': [
      [running('web', ON_A), service('web')],
      { ...PRESET, rules: [{ move: 'approve' }] },
      'approve',
      /^rules/,
    ],
    'the default': [[running('web', ON_A), service('web')], {}, 'approve', /default/],
  };
  test.each(Object.entries(cases))('%s', (_, [objects, config, value, source]) => {
    expect(policy(objects, config).move).toEqual({ value, source: expect.stringMatching(source) });
  });

  test('an annotation of its own, for each', () => {
    const annotations = {
      'drainguard/priority': 'low',
      'drainguard/settle': '90s',
      'drainguard/move-deadline': '1h',
      'drainguard/ignore': 'true',
    };
    expect(policy(running('web', { ...ON_A, annotations }))).toMatchObject({
      priority: 'low',
      settle: 90_000,
      moveDeadline: 3_600_000,
      ignore: true,
    });
  });
});

test.each([
  [{ namespaces: ['shop', 'def*'] }, true],
  [{ namespaces: ['shop'] }, false],
  [{ names: ['*e*'], kinds: ['Deployment'], clusters: ['c'] }, true],
  [{ names: ['web'], kinds: ['StatefulSet'] }, false],
  [{ clusters: ['prod-*'] }, false],
  [{ labels: { team: 'shop', app: 'web' } }, true],
  [{ labels: { team: 'other' } }, false],
  [{ served: false }, true],
  [{ served: true }, false],
])('a rule that matches %j applies: %s', (match, applies) => {
  const { priority } = policy(running('web', { ...ON_A, labels: { team: 'shop' } }), {
    rules: [{ match, priority: 'critical' }],
  });
  expect(priority).toBe(applies ? 'critical' : 'normal');
});

test.each([
  [{ kinds: ['CronJob'], names: ['nightly'] }, true],
  [{ kinds: ['Job'], names: ['nightly-*'] }, true],
  [{ kinds: ['Job'], names: ['nightly'] }, false],
])("a rule that matches %j applies to a CronJob's Job: %s", (match, applies) => {
  const objects = running('nightly-1', ON_A, [], job);
  objects[0].metadata.ownerReferences = [{ kind: 'CronJob', name: 'nightly', uid: 'nightly', controller: true }];
  const state = record(inputFor({ objects, config: { rules: [{ match, ignore: true }] } }));
  expect(policyOf(state, state.survey.workload('Job default/nightly-1')).ignore).toBe(applies);
});

test('a pattern agrees with its regular expression', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  fc.assert(
    fc.property(
      text('a', 'b', '*'),
      text('a', 'b'),
      (pattern, name) => matchesPattern(pattern, name) === new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name),
    ),
    { seed: 12, numRuns: 1000 },
  );
});

describe('with the preset, a sole replica', () => {
  const on = (...ports) => service('web', { spec: { ports } });
  const shared = [running('web', { ...ON_A, claim: 'data' }), volume('data', { accessMode: 'ReadWriteMany' })];
  const MOVED = 'moved and guarded';
  const cases = {
    'behind a Service': [service('web'), MOVED],
    'behind a Service that has a metrics port too': [
      on({ name: 'http', port: 80 }, { name: 'metrics', port: 9090 }),
      MOVED,
    ],
    'with a headless Service for its metrics': [
      [service('web'), service('web-metrics', { app: 'web', spec: { clusterIP: 'None' } })],
      MOVED,
    ],
    'with a budget and no Service': [budget('web'), 'moved'],
    'with no Service': [[], 'left'],
    'whose Service is only for metrics': [on({ name: 'https-metrics', port: 8443 }), 'left'],
    'on a port of Redis': [on({ port: 6379 }), 'asked about'],
    'on a port of Redis, under a budget that lets it go': [
      [on({ port: 6379 }), budget('web', { maxUnavailable: 1 })],
      'asked about',
    ],
    'on a port of Redis, under a budget that only a second copy opens': [[on({ port: 6379 }), budget('web')], 'moved'],
    'on a port of Redis, under such a budget, with a shared volume': [
      [on({ port: 6379 }), budget('web')],
      'asked about',
      shared,
    ],
    'with no Service, but critical': [[], 'asked about', undefined, { rules: [{ priority: 'critical' }] }],
    'whose target port is that of PostgreSQL': [on({ port: 80, targetPort: 5432 }), 'asked about'],
    'behind a headless Service': [service('web', { spec: { clusterIP: 'None' } }), 'asked about'],
    'with a shared volume': [service('web'), 'asked about', shared],
    'whose strategy is Recreate': [
      service('web'),
      'left',
      running('web', { ...ON_A, spec: { strategy: { type: 'Recreate' } } }),
    ],
    'where `actions` wants approval': [
      service('web'),
      'asked about',
      undefined,
      { actions: { move: 'approve', spread: 'approve' } },
    ],
    'where `actions.move` alone wants approval': [
      service('web'),
      'asked about',
      undefined,
      { actions: { move: 'approve' } },
    ],
    'where `actions.move` is off': [service('web'), 'left', undefined, { actions: { move: 'off' } }],
    'where it is off, whatever a rule says': [
      [],
      'left',
      undefined,
      { actions: { move: 'off' }, rules: [{ move: 'auto' }] },
    ],
    'with a budget, which is spread even so': [budget('web'), 'moved', undefined, { actions: { move: 'off' } }],
    'where a rule turns moves off': [service('web'), 'left', undefined, { rules: [{ move: 'off' }] }],
  };
  test.each(Object.entries(cases))(
    '%s',
    async (_, [around, expected, workload = running('web', ON_A), config = {}]) => {
      const { writes, questions } = await step({
        objects: [workload, around, node('a'), upgraded('n')],
        gke: upgrade(),
        config: { ...PRESET, ...config },
      });
      const did = [
        writes.includes('release pod default/web-0') && 'moved',
        writes.some((write) => write.startsWith('create the guard')) && 'guarded',
        questions.some((question) => question.includes(' web: ')) && 'asked about',
      ];
      expect(did.filter(Boolean).join(' and ') || 'left').toBe(expected);
    },
  );
});

describe('the configuration', () => {
  const cluster = (fleet, own = {}) =>
    parseConfig(
      JSON.stringify({ ...fleet, clusters: [{ project: 'p', location: 'l', name: 'c', ...own }] }),
      'the test',
    ).clusters[0];
  test.each([
    [{}, {}, 100],
    [PRESET, {}, 1000],
    [{ ...PRESET, limits: { guards: 7 } }, {}, 7],
    [{ limits: { guards: 7 } }, PRESET, 7],
    [PRESET, { preset: 'none' }, 100],
    [{ limits: { guards: 7 } }, { limits: { guards: 9 } }, 9],
  ])('%j, with %j for the cluster, allows %i guards', (fleet, own, guards) => {
    expect(cluster(fleet, own).limits).toEqual({ guards, heldNodes: 5, movingWorkloads: 10 });
  });

  test.each([
    [{ preset: 'recomended' }, 'preset: must be one of recommended, none, not "recomended"'],
    [{ rules: [{ priorty: 'low', move: 'off' }] }, 'rules[0].priorty: is not a known key'],
    [{ rules: [{ match: { namespace: ['shop'] }, move: 'off' }] }, 'rules[0].match.namespace: is not a known key'],
    [{ rules: [{ match: { namespaces: 'shop' }, move: 'off' }] }, 'rules[0].match.namespaces: must be a list'],
    [{ rules: [{ match: { kinds: ['deployment'] }, move: 'off' }] }, 'rules[0].match.kinds[0]: must be a kind'],
    [{ rules: [{ settle: 90 }] }, 'rules[0].settle: must be a duration'],
    [{ rules: [{ match: { names: ['web'] } }] }, 'rules[0]: must give one of'],
  ])('%j is refused', (fleet, message) => {
    expect(() => cluster(fleet)).toThrow(message);
  });
});

test('a thousand guards and three hundred questions fit in one stored incident, and no cap causes a pause', async () => {
  const objects = Array.from({ length: 1300 }, (_, index) => {
    const [name, options] = [
      `payments-reconciliation-api-${index}`,
      { namespace: `team-settlement-${index % 50}`, on: ['a'] },
    ];
    return [
      running(name, options),
      service(name, { ...options, spec: { ports: [{ port: index < 1000 ? 80 : 6379 }] } }),
    ];
  });
  const moment = {
    objects: [objects, node('a'), upgraded('n', { pods: 2000, cpu: '400', memory: '400Gi' })],
    gke: upgrade(),
    config: PRESET,
  };
  const first = await step(moment);
  const [incident] = (await step({ ...moment, objects: first.written(), incidents: first.incidents })).incidents;
  trim(incident);
  const count = (items, isCounted) => items.filter(isCounted).length;
  expect(count(incident.actions, ({ name, state }) => name === 'guard' && state === 'active')).toBe(1000);
  expect(count(incident.approvals, ({ action, state }) => action === 'move' && state === 'open')).toBe(300);
  expect(first.writes).not.toContain('cancel op');
  expect(incident.risks).toHaveLength(200);
  expect(await saveIncident(memoryStore(), { id: incident.id, value: incident, version: undefined })).toBeDefined();
});
