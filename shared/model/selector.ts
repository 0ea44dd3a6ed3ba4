import type { Labels, Requirement, Selector } from './objects.js';

/** A label may be called "constructor", which every JavaScript object appears to have. */
export const labelValue = (labels: Labels, key: string): string | undefined =>
  Object.hasOwn(labels, key) ? labels[key] : undefined;

export function meets({ key, operator, values }: Requirement, labels: Labels): boolean {
  const value = labelValue(labels, key);
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  switch (operator) {
    case 'In':
      return values.includes(value);
    case 'NotIn':
      return !values.includes(value);
    case 'Exists':
      return true;
    case 'DoesNotExist':
      return false;
    case 'Gt':
      return /^-?\d+$/.test(value) && Number(value) > Number(values[0]);
    case 'Lt':
      return /^-?\d+$/.test(value) && Number(value) < Number(values[0]);
  }
}

export const hasLabels = (wanted: Labels, labels: Labels): boolean =>
  Object.keys(wanted).every((key) => labels[key] === wanted[key]);

export const selects = (selector: Selector | undefined, labels: Labels): boolean =>
  selector !== undefined &&
  hasLabels(selector.matchLabels, labels) &&
  selector.matchExpressions.every((requirement) => meets(requirement, labels));

const equalTo = ([key, value]: [string, string]): Requirement => ({ key, operator: 'In', values: [value] });

/** Its labels and expressions in one form. */
export const requirementsOf = (selector: Selector | undefined): Requirement[] =>
  selector ? [...Object.entries(selector.matchLabels).map(equalTo), ...selector.matchExpressions] : [];

export const selectorKeys = (selector: Selector | undefined): string[] => [
  ...new Set(requirementsOf(selector).map(({ key }) => key)),
];
