// What has been seen since the last wake, and when the next is due. However much happens, passes get their rest.
import type { Seen, Sighting } from '../model/sighting.js';
import { SECOND } from '../model/time.js';
import type { Watched } from '../ports/cluster.js';
import type { News } from './view.js';

/** After a pass, the next waits at least this long, and this many times as long as the last one took. */
const REST = { part: { least: SECOND / 4, times: 1 }, whole: { least: 2 * SECOND, times: 5 } };
/** So that the account knows that the quiet was watched. */
const HEARTBEAT = 15 * SECOND;
/** A busy watch of pods is always ahead of a quiet one of nodes, which is heard from more often than this. */
const NODES_MAY_LAG = 5 * SECOND;
/** Within the size of a stored document. */
const MAX_SIGHTINGS = 1000;
/** A pass reads the others when it next reads the whole cluster. */
const MAX_NAMESPACES = 20;

type Batch = Pick<Seen, 'until' | 'sightings' | 'namespaces'>;

export class Backlog {
  readonly #sightings: Sighting[] = [];
  readonly #namespaces = new Set<string>();
  readonly #restsUntil = { part: 0, whole: 0 };
  readonly #heardAt = { nodes: 0, pods: 0 };
  /** The account will not judge what a pass has seen until a report covers that pass. */
  #owed: 'after-next-pass' | number | undefined;
  #wanted = { now: false, soon: false, later: false };
  #lastWake = 0;

  get hasSightings(): boolean {
    return this.#sightings.length > 0;
  }

  get isWholeToCome(): boolean {
    return this.#wanted.later;
  }

  /** Only up to here is it known that nothing was missed. */
  get heardUpTo(): number {
    return Math.min(this.#heardAt.pods, this.#heardAt.nodes + NODES_MAY_LAG);
  }

  heard(resource: Watched, at: number): void {
    this.#heardAt[resource] = at;
    if (typeof this.#owed !== 'number' || this.heardUpTo < this.#owed) return;
    this.#owed = undefined;
    this.#wanted.later = true;
  }

  add({ urgency, namespace, sighting }: News): void {
    if (sighting) this.#sightings.push(sighting);
    if (!urgency) return;
    if (sighting) this.#owed = 'after-next-pass';
    // What one place shows may free a place under a cap for another, so a look at the whole always follows.
    this.#wanted[urgency] = this.#wanted.later = true;
    if (namespace !== undefined && this.#namespaces.size < MAX_NAMESPACES) this.#namespaces.add(namespace);
  }

  /** When the next wake is due. */
  get dueAt(): number {
    const { now, soon, later } = this.#wanted;
    const { part, whole } = this.#restsUntil;
    if (now) return 0;
    if (soon || this.#sightings.length >= MAX_SIGHTINGS) return part;
    return later ? Math.max(part, whole) : this.#lastWake + HEARTBEAT;
  }

  /** The last wake is for a look at the whole. */
  close(): void {
    this.#wanted = { now: false, soon: false, later: true };
    this.#restsUntil.whole = 0;
  }

  take(now: number): Batch {
    // A node that has begun to go cannot wait for the whole cluster to be read.
    const isWhole = this.#wanted.later && !this.#wanted.now && now >= this.#restsUntil.whole;
    const sightings = this.#sightings.splice(0, MAX_SIGHTINGS);
    const namespaces = isWhole ? 'all' : [...this.#namespaces];
    this.#namespaces.clear();
    this.#wanted = { now: false, soon: this.hasSightings, later: this.#wanted.later && !isWhole };
    this.#lastWake = now;
    return { until: Math.min(this.#sightings[0]?.at ?? now, this.heardUpTo), sightings, namespaces };
  }

  /** Call when the pass for a batch has ended. */
  rest({ namespaces }: Batch, now: number, took: number): void {
    if (this.#owed === 'after-next-pass') this.#owed = now;
    const restAs = ({ least, times }: typeof REST.part) => now + Math.max(least, times * took);
    if (namespaces === 'all') this.#restsUntil.whole = restAs(REST.whole);
    this.#restsUntil.part = namespaces === 'all' ? now + REST.part.least : restAs(REST.part);
  }
}
