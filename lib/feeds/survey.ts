import type { Place } from './each-key';
import { findFeeds } from './find';
import { measure } from './measure';
import { Tally, type LengthGuide } from './tally';
import type { Family } from './types';

/** Goes through every feed of a family. Unless it `mayTouch`, it reads a feed only where that resets no LRU age. */
export async function surveyFamily(place: Place, family: Family, guide: LengthGuide, mayTouch: boolean) {
  const at = Date.now();
  const beforeMs = family.maxAgeMs === null ? null : at - family.maxAgeMs;
  const primaries = place.redis.primaries();
  const links = primaries.filter((link) => link.latest);
  const tally = new Tally(family, guide);
  for (const link of links) {
    for await (const found of findFeeds(place, family.pattern, [link])) {
      const onlyFresh = !mayTouch && !link.can('noTouch');
      const readable = link.can('scripts')
        ? found.filter(({ idleSeconds }) => !onlyFresh || idleSeconds === 0)
        : [];
      const measured = await measure(place, readable, { beforeMs, onlyFresh });
      const byFeed = new Map(readable.map((feed, i) => [feed, measured[i]]));
      for (const feed of found) {
        const isGone = byFeed.get(feed) === null && !onlyFresh;
        if (!isGone) tally.add(byFeed.get(feed) ?? feed);
      }
    }
  }
  return tally.finish(at, links.length === primaries.length);
}
