// Field types that many kinds share. Kubernetes reads null as absent, and templates often leave a key empty.
import { z } from 'zod';
import { INTERPRETED } from '../../model/compile.js';
import type { CountOrPercent, NodeTerm, Requirement, Selector } from '../../model/objects.js';
import { quantities } from '../../model/quantity.js';
import { recordOf } from '../../model/record-of.js';

export const optional = <T>(schema: z.ZodType<T>) => schema.nullish().transform((value) => value ?? undefined);
/** Not zod's `default`, which copies the fallback for each use. */
export const withDefault = <T>(schema: z.ZodType<T>, fallback: NoInfer<T>) =>
  schema.nullish().transform((value): T => value ?? fallback);
/** A block whose fields all have defaults, so that the block itself may be left out. */
export function block<Shape extends z.ZodRawShape>(shape: Shape) {
  const schema = z.object(shape);
  return withDefault(schema, schema.parse({}, INTERPRETED));
}
/** Absent lists share one array, which keeps tens of thousands of pods small. */
export const list = <T>(item: z.ZodType<T>) => withDefault(z.array(item), []);

export const text = withDefault(z.string(), '');
export const texts = list(z.string());
export const count = z.int().min(0);
/** kubectl reads YAML 1.1, in which yes, no, on and off are booleans too. */
export const flag = withDefault(
  z.union([z.boolean(), z.stringbool({ truthy: ['yes', 'on'], falsy: ['no', 'off'] })], 'expected true or false'),
  false,
);
export const TEXTS = {
  read: (value: unknown) =>
    typeof value === 'string' ? value : value === null || value === undefined ? '' : undefined,
  expected: 'a string, in quotes if it looks like a number or a boolean',
};
export const labels = withDefault(recordOf(TEXTS), {});
export const amounts = withDefault(quantities, {});

export const time = z
  .string()
  .transform(Date.parse)
  .refine((value) => !Number.isNaN(value), 'expected a time');

export const countOrPercent = z.custom<CountOrPercent>(
  (value) =>
    typeof value === 'string'
      ? /^\d{1,9}%$/.test(value)
      : typeof value === 'number' && Number.isSafeInteger(value) && value >= 0,
  'expected a whole number without quotes, or a percentage such as "50%"',
);

export const operator = z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']);
const requirement: z.ZodType<Requirement> = z.object({ key: z.string(), operator, values: texts });

// Strict, because labels written straight under `selector` would otherwise read as "select everything".
export const selector: z.ZodType<Selector> = z.strictObject(
  { matchLabels: labels, matchExpressions: list(requirement) },
  'expected only matchLabels and matchExpressions',
);

export const nodeTerms: z.ZodType<NodeTerm[]> = z
  .object({
    nodeSelectorTerms: list(z.object({ matchExpressions: list(requirement), matchFields: list(requirement) })),
  })
  .transform(({ nodeSelectorTerms }) =>
    nodeSelectorTerms.map((term) => ({ labels: term.matchExpressions, fields: term.matchFields })),
  );

export const conditions = list(
  z.object({ type: text, status: text, reason: text, message: text, lastTransitionTime: optional(time) }),
);
