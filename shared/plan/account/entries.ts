import type { Entry, Ledger } from '../../model/ledger.js';
import { keyOf } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';

/** The workload's entry, made blank if there is none yet. `recordLook` and `verdictOn` fill it in. */
export function entryFor({ entries }: Ledger, ref: Workload['ref'], now: number): Entry {
  const entry: Entry = entries.get(keyOf(ref)) ?? {
    ...ref,
    priority: 'normal',
    outcome: 'unknown',
    darkSeconds: null,
    reason: { code: 'in-progress', text: '' },
    wouldSave: null,
    outages: [],
    evidence: {
      hasMetDrain: false,
      nodes: [],
      awaits: 'nothing',
      sort: 'unmissed',
      lookedAt: now,
      pods: [],
      isPaced: false,
      isDown: false,
      wasDown: false,
      threats: [],
      earlierDarkSeconds: 0,
    },
  };
  entries.set(keyOf(ref), entry);
  return entry;
}
