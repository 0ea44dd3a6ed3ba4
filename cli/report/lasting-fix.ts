import type { AccountedWorkload, Reason } from '../../shared/model/account.js';

const SECOND_REPLICA = 'Run two replicas on different nodes, under a budget.';

const FIXES: Partial<Record<Reason['code'], string>> = {
  'observe-mode': 'Set mode: act.',
  'not-approved': 'If two may run at once, give it move: auto or a second replica.',
  'not-served': 'If its gap matters, give it move: auto or a second replica.',
  recreate: 'If two may run at once, use the RollingUpdate strategy. Otherwise upgrade when its gap is harmless.',
  'no-surge': 'If two may run at once, let its rollouts surge by one.',
  volume: 'Replicate it, with a volume for each replica, or move its data to a managed service.',
  'no-room': 'Leave room for one more of its pods: a surge node, a higher quota or looser constraints.',
  budget: 'Give it one budget, which lets one pod go at a time. drainguard scan gives the patch.',
  kind: 'Run several members on different nodes, under a budget of maxUnavailable: 1.',
  'runs-once': 'Let it retry after an eviction and save its progress, or raise its jobWait.',
  cap: 'Raise its priority, or the limit that left it out.',
  'turned-off': 'Turn on the action that would have protected it, or run a second replica.',
  stopped: 'Run /drainguard start before the next upgrade.',
  ignored: 'Stop ignoring it, or run a second replica.',
  'gke-managed': 'None: GKE manages it.',
};

/** The reasons whose fix also suits a pod that runs once. The other fixes speak of replicas. */
const ANY_WORKLOAD: Reason['code'][] = ['observe-mode', 'cap', 'turned-off', 'stopped', 'ignored', 'gke-managed'];

/** What would keep a lost workload up in the next drain. */
export function lastingFix(loss: Pick<AccountedWorkload, 'runsOnce' | 'reason' | 'wouldSave'>): string {
  const { runsOnce, reason, wouldSave } = loss;
  if (wouldSave === 'with-preset') return 'Set preset: recommended.';
  return FIXES[runsOnce && !ANY_WORKLOAD.includes(reason.code) ? 'runs-once' : reason.code] ?? SECOND_REPLICA;
}
