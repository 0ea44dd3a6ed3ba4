import { SETTING_ANNOTATIONS } from '../../config/annotations.js';
import { ACCEPT } from '../../model/annotations.js';
import { MARK_PREFIX } from '../../model/marks.js';
import { refOf, type Labels } from '../../model/objects.js';
import { clip } from '../../model/text.js';
import { judgedWorkloads, rule, sourceOf } from '../rule.js';

const VALUES = new Map(Object.values(SETTING_ANNOTATIONS).map(({ key, value }) => [key, value]));

/** drainguard's own marks share the prefix, and each is a JSON object. */
const isSetting = ([key, text]: [string, string]) =>
  key.startsWith(MARK_PREFIX) && key !== ACCEPT && (VALUES.has(key) || !text.startsWith('{'));

function mistakeIn([key, text]: [string, string]): string[] {
  const value = VALUES.get(key);
  if (!value) return [`${clip(key, 60)} is not one of ${[...VALUES.keys(), ACCEPT].join(', ')}.`];
  const issue = value.safeParse(text).error?.issues[0];
  return issue ? [`${key} is "${clip(text, 40)}", but ${issue.message}.`] : [];
}

const mistakesIn = (annotations: Labels) => Object.entries(annotations).filter(isSetting).flatMap(mistakeIn);

const isAnnotated = ({ annotations }: { annotations: Labels }) => Object.keys(annotations).length > 0;

/** Its key or value is unknown. With an unknown value of `drainguard/move` or `drainguard/ignore`, a move needs approval. */
export const badAnnotation = rule({ code: 'bad-annotation', title: 'A drainguard annotation is ignored' }, (survey) => {
  const annotated = [
    ...survey.snapshot.namespaces.map((namespace) => ({
      object: refOf(namespace),
      at: namespace,
      around: [namespace],
    })),
    ...judgedWorkloads(survey)
      .filter(
        ({ controller, template, pods }) =>
          isAnnotated(controller ?? template) || isAnnotated(template) || pods.some(isAnnotated),
      )
      .map(({ ref, controller, template, pods }) => ({
        object: ref,
        at: controller ?? pods[0],
        around: [controller ?? template, template, ...pods],
      })),
  ];
  return annotated.flatMap(({ object, at, around }) => {
    const mistakes = new Set(around.flatMap(({ annotations }) => mistakesIn(annotations)));
    if (mistakes.size === 0) return [];
    const fix = 'Correct or remove the annotation. Until then it is ignored.';
    return [{ object, severity: 'warning', message: [...mistakes].join(' '), fix, ...sourceOf(at) }];
  });
});
