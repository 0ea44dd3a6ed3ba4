import { z } from 'zod';
import { clusterKey, type ClusterRef } from '../model/cluster.js';
import { SECOND } from '../model/time.js';
import type { Store } from '../ports/store.js';
import { load, save, type RecordType } from './record.js';

const position = z.object({ stopped: z.boolean(), by: z.string(), at: z.number() });
export type SwitchPosition = z.infer<typeof position>;

const schema = z.object({ fleet: position.optional(), clusters: z.record(z.string(), position) });
type Switches = z.infer<typeof schema>;
const SWITCHES: RecordType<Switches> = { collection: 'switches', schema };
const ID = 'stop';

function stopOf(switches: Switches | undefined, cluster: ClusterRef): SwitchPosition | undefined {
  const current = switches?.clusters[clusterKey(cluster)] ?? switches?.fleet;
  return current?.stopped ? current : undefined;
}

/** Who stopped this cluster and when, or undefined while it may act. */
export const readStop = async (store: Store, cluster: ClusterRef): Promise<SwitchPosition | undefined> =>
  stopOf((await load(store, SWITCHES, ID))?.value, cluster);

/** Slack's times are whole seconds. Within one second a stop wins, unless its own sender takes it back. */
const overrules = (stop: SwitchPosition, start: SwitchPosition) =>
  stop.at >= start.at + (stop.by === start.by ? SECOND : 0);

interface Request {
  /** For a request that may have been delayed: a start is refused if one of these clusters was stopped after it. */
  affects?: readonly ClusterRef[];
  /** For a sender with no say over the fleet: a start is refused while the fleet is stopped. */
  yieldsToFleet?: boolean;
}

/** Without a cluster it sets the fleet's switch, which replaces each cluster's own. Returns the stop that refuses a start. */
export async function setStop(
  store: Store,
  cluster: ClusterRef | undefined,
  to: SwitchPosition,
  { affects = [], yieldsToFleet }: Request = {},
): Promise<{ stop: SwitchPosition; because: 'fleet' | 'later' } | undefined> {
  for (;;) {
    const stored = await load(store, SWITCHES, ID);
    const fleet = stored?.value.fleet;
    if (yieldsToFleet && !to.stopped && fleet?.stopped) return { stop: fleet, because: 'fleet' };
    const stops = affects.flatMap((each) => stopOf(stored?.value, each) ?? []);
    const later = to.stopped ? undefined : stops.find((stop) => overrules(stop, to));
    if (later) return { stop: later, because: 'later' };
    // A stop that arrives late must not make a newer one look old.
    const newest = stops.reduce((kept, stop) => (to.stopped && stop.at > kept.at ? stop : kept), to);
    const value = cluster
      ? { ...stored?.value, clusters: { ...stored?.value.clusters, [clusterKey(cluster)]: newest } }
      : { fleet: newest, clusters: {} };
    if (await save(store, SWITCHES, { id: ID, value, version: stored?.version })) return undefined;
  }
}
