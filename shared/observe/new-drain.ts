// A large cluster takes many seconds to read, and GKE evicts as soon as it has cordoned.
import type { Node } from '../model/objects.js';
import type { Watch } from '../ports/cluster.js';

/**
 * Reads while it watches the nodes, and returns whether the read ended. If a node `isUrgent` first, it aborts the read's
 * signal and does not wait for it. Without the right to watch, the read just runs to its end.
 */
export async function readUnlessUrgent(
  watch: Watch,
  isUrgent: (node: Node) => boolean,
  read: (signal: AbortSignal) => Promise<void>,
): Promise<boolean> {
  const ending = new AbortController();
  const { signal } = ending;
  const ignore = () => undefined;
  const interrupted = new Promise<false>((resolve) => {
    function see(node: Node, isGone = false) {
      if (!isGone && isUrgent(node)) resolve(false);
    }
    watch('nodes', { signal, onListed: see, onChange: see, onHeard: ignore, onFailure: ignore }).catch(ignore);
  });
  try {
    return await Promise.race([read(signal).then(() => true), interrupted]);
  } finally {
    ending.abort();
  }
}
