import { eachOf, inTurns } from '@/lib/jobs/turns';
import type { Place } from './each-key';
import { FamilyIndex } from './family-index';
import { findFeeds } from './find';
import { measure } from './measure';
import type { Tally } from './tally';

/**
 * Goes through every feed of some families of one database and one maximum age, in one scan. Unless it `mayTouch`,
 * it reads a feed only where that resets no LRU age. Gives whether it saw them all.
 */
export async function surveyFamilies(place: Place, tallies: Tally[], at: number, mayTouch: boolean) {
  const byFamily = new Map(tallies.map((tally) => [tally.family, tally]));
  const index = new FamilyIndex();
  await inTurns(eachOf(byFamily.keys(), (family) => index.add(family)));
  const { maxAgeMs } = tallies[0]!.family;
  const beforeMs = maxAgeMs === null ? null : at - maxAgeMs;
  const primaries = place.redis.primaries();
  const links = primaries.filter((link) => link.latest);
  let isComplete = links.length === primaries.length;

  for (const link of links) {
    await link.probe();
    const onlyFresh = !mayTouch && !link.can('noTouch');
    const search = {
      pattern: index.pattern(),
      withIdleTimes: onlyFresh,
      onRefused: () => (isComplete = false),
    };
    for await (const found of findFeeds(place, link, search)) {
      const readable = link.can('scripts')
        ? found.filter(({ idleSeconds }) => !onlyFresh || idleSeconds === 0)
        : [];
      const measured = await measure(place, readable, { beforeMs, onlyFresh });
      const byFeed = new Map(readable.map((feed, i) => [feed, measured[i]]));
      for (const feed of found) {
        if (byFeed.get(feed) === null && !onlyFresh) continue;
        const own = tallies.length > 1 ? index.of(feed.key).map((family) => byFamily.get(family)!) : tallies;
        for (const tally of own) tally.add(byFeed.get(feed) ?? feed);
      }
    }
  }
  return isComplete;
}
