// Helpers for a module's `prospect`: what the account says that its action would have done for a workload.
import { memo } from '../assess/memo.js';
import { PRESETS } from '../config/settings.js';
import type { Reason } from '../model/account.js';
import type { Prospect } from '../model/ledger.js';
import { clip } from '../model/text.js';
import type { State } from '../state/state.js';

export const prospect = (wouldSave: Prospect['wouldSave'], code: Reason['code'], text: string): Prospect => ({
  wouldSave,
  reason: { code, text: clip(text, 300) },
});

/** For a workload that any of these actions would save. The most permissive setting counts. `deed` is such as "moved". */
export function savedBy({ config }: State, names: string[], deed: string): Prospect {
  const settings = names.map((name) => config.actions[name]);
  if (settings.includes('auto'))
    return prospect('by-itself', 'observe-mode', `In act mode, it would have been ${deed}.`);
  return settings.includes('approve')
    ? prospect('with-approval', 'not-approved', `It is ${deed} only if a person approves.`)
    : prospect('never', 'turned-off', `It was not ${deed}, since that action is turned off.`);
}

export const withPreset = memo((state: State) => ({
  ...state,
  config: { ...state.config, preset: 'recommended' as const, timing: PRESETS.recommended.timing },
}));
