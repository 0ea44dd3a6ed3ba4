import { Multimap } from '../../model/multimap.js';
import type { Node, Pod, PodTerm, Resources, Selector } from '../../model/objects.js';
import { addResources } from '../../model/quantity.js';
import { requirementsOf, selects } from '../../model/selector.js';
import { memo } from '../memo.js';
import { isFinished } from '../pod-state.js';
import type { Survey } from '../survey.js';

/** A terminating pod is left out: its room will soon be free for a replacement. */
const occupies = (pod: Pod): boolean => pod.node !== undefined && !pod.terminating && !isFinished(pod);

const usageOf = (pods: Pod[]): Resources =>
  addResources([{ pods: pods.length }, ...pods.map(({ spec }) => spec.requests)]);

const usage = memo((survey: Survey) => memo((node: Node) => usageOf(survey.podsOn(node.name).filter(occupies))));

const ANY_LABEL = '';

/** Required anti-affinity terms of placed pods, each under the rarest label that a pod must have to be repelled. */
const repellers = memo(({ snapshot }: Survey) => {
  const index = new Multimap<string, { pod: Pod; term: PodTerm }>();
  const load = (labels: string[]) => labels.reduce((sum, label) => sum + index.all(label).length, 0);
  for (const pod of snapshot.pods.filter(occupies)) {
    for (const term of pod.spec.antiAffinity) {
      const [rarest = [ANY_LABEL]] = requirementsOf(term.selector)
        .filter(({ operator }) => operator === 'In')
        .map(({ key, values }) => values.map((value) => `${key}=${value}`))
        .sort((a, b) => load(a) - load(b));
      for (const label of rarest) index.add(label, { pod, term });
    }
  }
  return index;
});

/** The surveyed cluster, with some pods changed or gone, and some pods and nodes added. */
export class Layout {
  readonly addedNodes: Node[] = [];
  private readonly addedPods: Pod[] = [];

  /** `changed` maps a pod on the node being left to what it becomes, or to nothing if it is gone. */
  constructor(
    readonly survey: Survey,
    private readonly changed: ReadonlyMap<Pod, Pod | undefined>,
  ) {}

  place(pod: Pod, node: Node): void {
    this.addedPods.push({ ...pod, node: node.name });
  }

  hasNode(test: (node: Node) => boolean): boolean {
    return this.survey.snapshot.nodes.some(test) || this.addedNodes.some(test);
  }

  nodeOf({ node = '' }: Pod): Node | undefined {
    return this.survey.node(node) ?? this.addedNodes.find(({ name }) => name === node);
  }

  podsOn(node: Node): Pod[] {
    return [...this.survey.podsOn(node.name).filter(occupies), ...this.addedOn(node)];
  }

  usedOn(node: Node): Resources {
    const [used, added] = [usage(this.survey)(node), this.addedOn(node)];
    return added.length > 0 ? addResources([used, usageOf(added)]) : used;
  }

  podsMatching(namespace: string, selector: Selector | undefined): Pod[] {
    const unchanged = this.survey.podsMatching(namespace, selector).filter((pod) => !this.changed.has(pod));
    const others = [...this.changed.values(), ...this.addedPods].flatMap((pod) =>
      pod?.namespace === namespace && selects(selector, pod.labels) ? [pod] : [],
    );
    return [...unchanged, ...others].filter(occupies);
  }

  /** Every anti-affinity term of a placed pod that might select this one. */
  termsAgainst({ labels }: Pod): { pod: Pod; term: PodTerm }[] {
    const keys = [ANY_LABEL, ...Object.entries(labels).map(([key, value]) => `${key}=${value}`)];
    return [
      ...keys
        .flatMap((key) => repellers(this.survey).all(key))
        .filter(({ pod }) => !this.changed.has(pod) || this.changed.get(pod)),
      ...this.addedPods.flatMap((pod) => pod.spec.antiAffinity.map((term) => ({ pod, term }))),
    ];
  }

  private addedOn({ name }: Node): Pod[] {
    return this.addedPods.filter(({ node }) => node === name);
  }
}
