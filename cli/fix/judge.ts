import { assess } from '../../shared/assess/assess.js';
import { survey as surveyOf, type Survey } from '../../shared/assess/survey.js';
import type { Finding } from '../../shared/model/finding.js';
import type { Problem } from '../../shared/parse/manifests.js';
import type { Progress } from '../scan/progress.js';
import { readFound } from '../scan/read-files.js';
import type { Tree } from './files.js';
import { normalise } from './source/splice.js';

export interface Judged {
  tree: Tree;
  survey: Survey;
  findings: Finding[];
  problems: Problem[];
  /** The namespace of an object in this file that names none. */
  namespaceIn: (file: string) => string;
}

/** What `scan` would say of these files, were they saved. */
export async function judge(tree: Tree, namespaces: string[] | undefined, progress: Progress): Promise<Judged> {
  const texts = new Map(tree.files.map(({ name, text }) => [name, text]));
  const read = (name: string) => Promise.resolve(normalise(texts.get(name) ?? ''));
  const { snapshot, problems, namespaceIn } = await readFound([...texts.keys()], namespaces, progress, read);
  const survey = surveyOf(snapshot);
  return { tree, survey, problems, namespaceIn, findings: assess(survey) };
}
