// The account in words, for Slack and `report` alike.
import type { AccountedWorkload, Totals } from './account.js';
import { SECOND } from './time.js';

/** To the second: "42 s", "12 min 5 s", "3 h 2 min 5 s". */
export function describeSeconds(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole === 0) return seconds > 0 ? 'under 1 s' : '0 s';
  const parts = Object.entries({ h: Math.floor(whole / 3600), min: Math.floor(whole / 60) % 60, s: whole % 60 });
  return parts.flatMap(([unit, count]) => (count > 0 ? `${count} ${unit}` : [])).join(' ');
}

/** What follows the name of a lost workload. */
export function describeLoss({ kind, runsOnce, darkSeconds, outages, reason }: AccountedWorkload): string {
  if (runsOnce ?? (reason.code === 'runs-once' || kind === 'Job')) return 'lost its work';
  if (kind === 'Pod') return 'was taken, and nothing replaces it';
  if (darkSeconds) return `was dark for ${describeSeconds(darkSeconds)}`;
  const short = outages.filter((outage) => outage.kind === 'no-majority');
  if (short.length === 0) return darkSeconds === null ? 'went down, for a time that was not seen' : 'was lost';
  const seconds = short.reduce((sum, { from, to = NaN }) => sum + (to - from) / SECOND, 0);
  return `lost its majority${Number.isNaN(seconds) ? '' : ` for ${describeSeconds(seconds)}`}`;
}

export function describeWouldSave({ wouldSave }: Totals, mode: 'act' | 'observe'): string {
  const { 'by-itself': byItself, 'with-preset': withPreset, 'with-approval': withApproval, never } = wouldSave;
  const alone = mode === 'observe' || byItself > 0 ? `${byItself} by itself, ` : '';
  const subject = mode === 'observe' ? 'Act mode would have saved' : 'It could have saved';
  const beyondHelp = never > 0 ? ` Nothing would have saved ${never}.` : '';
  return `${subject} ${alone}${withPreset} with the preset and ${withApproval} with a click.${beyondHelp}`;
}
