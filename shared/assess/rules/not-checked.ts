import { Multimap } from '../../model/multimap.js';
import { API_RESOURCES } from '../../model/resources.js';
import { listOf } from '../../model/text.js';
import { rule, type Occurrence } from '../rule.js';

/** The rules that need it stay silent. */
export const notChecked = rule(
  { code: 'not-checked', title: 'Something could not be read' },
  ({ snapshot }, { probes }) => {
    const unread = [...Multimap.of(snapshot.unreadable, ({ resource }) => resource)].map(
      ([resource, failures]): Occurrence => {
        const { kind, group, plural } = API_RESOURCES[resource];
        const name = group ? `${plural}.${group}` : plural;
        const namespaces = failures.flatMap(({ namespace }) => namespace ?? []);
        const where = namespaces.length === failures.length ? ` in ${listOf([...new Set(namespaces)])}` : '';
        const error = failures.find(({ forbidden }) => !forbidden);
        return {
          severity: 'warning',
          object: { kind, name: '*' },
          message: `Could not list ${name}${where} (${error?.reason ?? 'forbidden'}), so the rules that need them were left out.`,
          fix: error?.unparsable
            ? 'Correct that field of the object.'
            : error
              ? 'Try again once the API server answers.'
              : `Grant "list" on ${name}${where}.`,
        };
      },
    );
    const unanswered = probes.filter(({ answer }) => answer.outcome === 'unknown');
    const answer = unanswered[0]?.answer;
    if (!answer) return unread;
    return [
      ...unread,
      {
        severity: 'warning',
        object: { kind: 'Eviction', name: '*' },
        message: `A dry-run eviction showed nothing in ${listOf(unanswered.map(({ namespace }) => namespace))} (${answer.message}).`,
        fix: answer.code === 403 ? 'Grant "create" on pods/eviction.' : 'Try again once the API server answers.',
      },
    ];
  },
);
