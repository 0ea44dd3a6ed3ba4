import { z } from 'zod';
import type { ClusterRef } from '../../shared/model/cluster.js';
import { failedWith, OutsideError } from '../../shared/model/failure.js';
import type { GkeReader, GkeWriter } from '../../shared/ports/gke.js';
import { firstLine } from '../outside/failures.js';
import type { GkeApi } from './api.js';
import { changeExclusions } from './maintenance.js';
import { operationLister, operationReply, watchBriefly } from './operations.js';
import { clusterPath, operationPath, poolPath } from './paths.js';
import { clusterReply, upgradeInfoReply } from './replies.js';

export function gkeClusters(api: GkeApi): (ref: ClusterRef) => GkeReader & GkeWriter {
  const listOperations = operationLister(api);

  return (ref) => ({
    cluster: async () => (await api.get(clusterPath(ref), clusterReply)).cluster,

    operations: () => listOperations(ref),

    async upgradeDetails(pool) {
      try {
        return await api.get(`${poolPath(ref, pool)}:fetchNodePoolUpgradeInfo`, upgradeInfoReply);
      } catch (error) {
        if (!failedWith(error, 'denied', 'forbidden', 'not-found')) throw error;
        return { targetVersion: undefined, startType: undefined };
      }
    },

    async cancel(id) {
      const path = operationPath(ref, id);
      try {
        await api.write('POST', `${path}:cancel`, {}, z.unknown());
      } catch (error) {
        const operation = await api.get(path, operationReply).catch(() => undefined);
        if (operation && operation.status !== 'running') return;
        throw error;
      }
      // So that the next pass is likely to see it. How soon GKE shows a cancel is not documented.
      await watchBriefly(api, ref, id).catch(() => undefined);
    },

    setExclusion: (name, { from, until }) =>
      changeExclusions(api, ref, (exclusions, { inReleaseChannel }) => ({
        ...exclusions,
        [name]: {
          startTime: new Date(from).toISOString(),
          endTime: new Date(until).toISOString(),
          // Outside a release channel, GKE accepts only the widest scope.
          maintenanceExclusionOptions: { scope: inReleaseChannel ? 'NO_MINOR_OR_NODE_UPGRADES' : 'NO_UPGRADES' },
        },
      })),

    removeExclusion: (name) =>
      changeExclusions(api, ref, (exclusions) =>
        Object.hasOwn(exclusions, name)
          ? Object.fromEntries(Object.entries(exclusions).filter(([other]) => other !== name))
          : undefined,
      ),

    async upgradePool(name, nodeVersion) {
      // GKE would take "-", "latest" or "1.33" as an alias, and choose a version that nobody approved.
      if (!/^\d+\.\d+\.\d+-gke\.\d+/.test(nodeVersion)) {
        throw new OutsideError('denied', firstLine(`"${nodeVersion}" is not a full GKE version`));
      }
      const path = poolPath(ref, name);
      // The image type is left out: sent without its image, it would replace a custom one.
      const { error } = await api.write('PUT', path, { nodeVersion }, operationReply);
      if (error) throw new OutsideError('denied', `GKE did not start the upgrade: ${error}`);
    },
  });
}
