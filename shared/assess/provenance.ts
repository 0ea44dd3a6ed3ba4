// What an object's metadata adds to a finding: where its fix belongs, and whether its owner has accepted it.
import { z } from 'zod';
import {
  ARGO_TRACKING_ID,
  CONFIG_SYNC_GIT,
  CONFIG_SYNC_PATH,
  HELM_RELEASE,
  HELM_RELEASE_NAMESPACE,
} from '../model/annotations.js';
import type { Finding, Manager } from '../model/finding.js';
import { jsonText } from '../model/json.js';
import type { Meta } from '../model/objects.js';
import { isAccepted, objectAt } from './acceptance.js';
import type { Survey } from './survey.js';

const gitContext = jsonText.pipe(z.object({ repo: z.string() }));

const named = (tool: Manager['tool'], name: string | undefined, namespace?: string): Manager | undefined =>
  name ? { tool, name, ...(namespace && { namespace }) } : undefined;

function configSync({ annotations }: Meta): Manager | undefined {
  const manager = named('config-sync', annotations[CONFIG_SYNC_PATH]);
  // A URL may carry a token before its host.
  const repository =
    manager && gitContext.safeParse(annotations[CONFIG_SYNC_GIT]).data?.repo.replace(/\/\/[^/]*@/, '//');
  return repository ? { ...manager, repository } : manager;
}

/** The tracking id is `APP:GROUP/KIND:NAMESPACE/NAME`. APP is `NAMESPACE_NAME` outside Argo CD's own namespace. */
function argoCd({ annotations, labels }: Meta): Manager | undefined {
  const application = annotations[ARGO_TRACKING_ID]?.split(':')[0] ?? labels['argocd.argoproj.io/instance'];
  const [name, namespace] = application?.split('_').reverse() ?? [];
  return named('argo-cd', name, namespace);
}

const flux = (tool: Manager['tool'], prefix: string, { labels }: Meta) =>
  named(tool, labels[`${prefix}.toolkit.fluxcd.io/name`], labels[`${prefix}.toolkit.fluxcd.io/namespace`]);

/** Helm comes last, since the others may be what runs it. */
const managerOf = (object: Meta): Manager | undefined =>
  configSync(object) ??
  argoCd(object) ??
  flux('flux-helm-release', 'helm', object) ??
  flux('flux-kustomization', 'kustomize', object) ??
  named('helm', object.annotations[HELM_RELEASE], object.annotations[HELM_RELEASE_NAMESPACE]);

export function withProvenance(survey: Survey, finding: Finding): Finding {
  const { code, object, patch } = finding;
  const changed = (patch?.type === 'merge' ? survey.object(patch.target) : undefined) ?? objectAt(survey, object);
  const managedBy = changed && managerOf(changed);
  const accepted = isAccepted(survey, code, object);
  return managedBy || accepted
    ? { ...finding, ...(managedBy && { managedBy }), ...(accepted && { accepted }) }
    : finding;
}
