import { keyOf, pathOf, type Api, type KubeObject } from './api.js';
import { startMirror } from './mirror.js';
import { OLD_VERSION, versionOf } from './nodes.js';
import { hasFinished } from './pods.js';

const BEHAVIOURS = ['never-ready', 'crash-loop', 'fails-on-upgraded-nodes', 'completes', 'healthy'] as const;

export type Behaviour = (typeof BEHAVIOURS)[number];

/** Pod annotations that the kubelet obeys, also when they are set on a running pod. */
export const BEHAVIOUR = 'sandbox/behaviour';
export const READY_AFTER_MS = 'sandbox/ready-after-ms';
export const STOP_AFTER_MS = 'sandbox/stop-after-ms';

/** From the annotation, or else from an image such as `example.com/crash-loop:1`. */
export function behaviourOf({ metadata, spec }: KubeObject): Behaviour {
  const byImage = BEHAVIOURS.find((name) => spec.containers.some(({ image }: KubeObject) => image.includes(name)));
  return metadata?.annotations?.[BEHAVIOUR] ?? byImage ?? 'healthy';
}

type State = 'starting' | 'ready' | 'crashing' | 'done';

function statusOf(pod: KubeObject, state: State, podIP: string, time: number) {
  const now = new Date(time).toISOString();
  const ready = state === 'ready';
  const startTime = pod.status.startTime ?? now;
  const condition = (type: string, holds: boolean) => ({
    type,
    status: holds ? 'True' : 'False',
    lastTransitionTime: now,
  });
  const containerState = {
    starting: { running: { startedAt: startTime } },
    ready: { running: { startedAt: startTime } },
    crashing: { waiting: { reason: 'CrashLoopBackOff', message: 'back-off 10s restarting failed container' } },
    done: { terminated: { exitCode: 0, reason: 'Completed', startedAt: startTime, finishedAt: now } },
  }[state];
  return {
    phase: state === 'done' ? 'Succeeded' : 'Running',
    podIP,
    podIPs: [{ ip: podIP }],
    startTime,
    conditions: [
      condition('Initialized', true),
      condition('ContainersReady', ready),
      condition('Ready', ready),
      ...(pod.spec.readinessGates ?? []).map((gate: KubeObject) => condition(gate.conditionType, ready)),
    ],
    containerStatuses: pod.spec.containers.map(({ name, image, startupProbe }: KubeObject) => ({
      name,
      image,
      imageID: image,
      ready,
      started: ready || (state === 'starting' && !startupProbe),
      restartCount: state === 'crashing' ? 3 : 0,
      state: containerState,
    })),
  };
}

/**
 * Stands in for every node's kubelet, and for the collector of pods whose node is gone. No container runs.
 * A change to the returned `settings` applies to the pods that start afterwards.
 */
export async function startKubelet(admin: Api, { readyAfterMs = 1000, stopAfterMs = 0 } = {}) {
  const api = admin.as('sandbox');
  const settings = { readyAfterMs, stopAfterMs, skipsStart: false, now: Date.now };
  const [pods, nodes] = await Promise.all([startMirror(api, 'Pod'), startMirror(api, 'Node')]);
  const known = new Map<
    string,
    {
      since: number;
      delayMs: number;
      skipsStart: boolean;
      ip: string;
      state?: State;
      stoppingSince?: number;
      busy?: boolean;
      timer?: NodeJS.Timeout;
    }
  >();
  let addresses = 0;
  let stopped = false;

  function stateFor(pod: KubeObject, node: KubeObject, started: boolean): State {
    const behaviour = behaviourOf(pod);
    if (behaviour === 'crash-loop') return 'crashing';
    if (behaviour === 'fails-on-upgraded-nodes' && versionOf(node) !== OLD_VERSION) return 'crashing';
    if (behaviour === 'never-ready' || !started) return 'starting';
    return behaviour === 'completes' ? 'done' : 'ready';
  }

  /** Does what is due, and returns how long until the pod needs another look. */
  async function step(pod: KubeObject, record: KubeObject) {
    const { name, namespace, uid, annotations = {}, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    const path = pathOf('Pod', name, namespace);
    const node = nodes.get(pod.spec.nodeName) ?? (await api.get('Node', pod.spec.nodeName));

    if (deletionTimestamp || !node) {
      if (deletionGracePeriodSeconds === 0) return undefined;
      record.stoppingSince ??= Date.now();
      const takesMs = Math.min(
        Number(annotations[STOP_AFTER_MS] ?? settings.stopAfterMs),
        deletionGracePeriodSeconds * 1000,
      );
      const leftMs = node ? record.stoppingSince + takesMs - Date.now() : 0;
      if (leftMs > 0) return leftMs;
      const { status } = await api.request('DELETE', path, { gracePeriodSeconds: 0, preconditions: { uid } });
      return status < 300 || status === 404 ? undefined : 500;
    }
    if (hasFinished(pod)) return undefined;

    const startMs = record.skipsStart ? 0 : Number(annotations[READY_AFTER_MS] ?? record.delayMs);
    const leftMs = record.since + startMs - Date.now();
    const state = stateFor(pod, node, leftMs <= 0);
    if (state !== record.state) {
      const patch = { metadata: { uid }, status: statusOf(pod, state, record.ip, settings.now()) };
      const { status } = await api.request('PATCH', `${path}/status`, patch, {
        contentType: 'application/strategic-merge-patch+json',
      });
      if (status >= 300) return 500;
      record.state = state;
      return 0;
    }
    return leftMs > 0 ? leftMs : undefined;
  }

  async function sync(key: string) {
    const pod = pods.get(key);
    const record = known.get(pod?.metadata.uid);
    if (!record || record.busy || stopped) return;
    clearTimeout(record.timer);
    record.busy = true;
    const againMs = await step(pod, record).catch(() => 500);
    record.busy = false;
    if (pods.get(key) !== pod) void sync(key);
    else if (againMs !== undefined && !stopped)
      record.timer = setTimeout(() => void sync(key), Math.min(againMs, 2 ** 31 - 1));
  }

  pods.subscribe((pod, gone) => {
    const { uid } = pod.metadata;
    if (gone) {
      clearTimeout(known.get(uid)?.timer);
      known.delete(uid);
    } else if (pod.spec.nodeName) {
      if (!known.has(uid)) {
        const count = ++addresses;
        const ip = `10.${8 + (count >> 16)}.${(count >> 8) & 255}.${count & 255}`;
        known.set(uid, { since: Date.now(), delayMs: settings.readyAfterMs, skipsStart: settings.skipsStart, ip });
      }
      void sync(keyOf(pod));
    }
  });
  nodes.subscribe((node, gone) => {
    if (!gone) return;
    for (const pod of pods.all()) if (pod.spec.nodeName === node.metadata.name) void sync(keyOf(pod));
  });

  return {
    settings,
    pods,
    nodes,
    /** No pod that is placed from now on turns Ready, until the function that this returns is called. */
    holdStarts() {
      const { readyAfterMs } = settings;
      settings.readyAfterMs = Infinity;
      return () => {
        settings.readyAfterMs = readyAfterMs;
        for (const record of known.values()) if (record.delayMs === Infinity) record.delayMs = readyAfterMs;
        for (const pod of pods.all()) void sync(keyOf(pod));
      };
    },
    async stop() {
      stopped = true;
      for (const { timer } of known.values()) clearTimeout(timer);
      await Promise.all([pods.stop(), nodes.stop()]);
    },
  };
}
