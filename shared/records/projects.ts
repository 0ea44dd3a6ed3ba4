// The clusters that GKE has listed in one project, so that every instance and command knows the same fleet.
import { z } from 'zod';
import type { Store } from '../ports/store.js';
import { loadOr, save, type RecordType, type Versioned } from './record.js';

const knownCluster = z.object({
  project: z.string(),
  location: z.string(),
  name: z.string(),
  labels: z.record(z.string(), z.string()),
  /** A deleted cluster is remembered for as long as its incidents are. */
  goneAt: z.number().optional(),
});
export type KnownCluster = z.infer<typeof knownCluster>;

const schema = z.object({
  clusters: z.array(knownCluster),
  /** When the sweep lists the project again. */
  dueAt: z.number(),
});
export type ProjectRecord = Versioned<z.infer<typeof schema>>;

const PROJECTS: RecordType<z.infer<typeof schema>> = { collection: 'clusters', schema, isExpendable: true };

export const loadProject = (store: Store, project: string): Promise<ProjectRecord> =>
  loadOr(store, PROJECTS, `project ${project}`, { clusters: [], dueAt: 0 });

export const saveProject = (store: Store, record: ProjectRecord) => save(store, PROJECTS, record);

export const presentIn = ({ value }: ProjectRecord): KnownCluster[] =>
  value.clusters.filter(({ goneAt }) => goneAt === undefined);
