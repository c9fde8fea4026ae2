// The numbers of a pooled model's feature fold and of the rules beside its network. Its file holds a
// copy in `features.pooled`, so changing a default alters no stored model. A size is the natural
// log of a ratio to the usual value: 0.7 is twice the usual. docs/reference/ltfp.md explains the parts.
import { z } from 'zod';
import {
  count,
  entry,
  positive,
  real,
  recordOf,
  share,
  size,
  someShare,
  type RecordOf,
} from './number-table.ts';

/** How the network and the rules are joined. The rules wait for a change to last, so their share costs lead time. */
const BLEND = {
  /** The network's share in the fault signal. */
  network: entry(0.9, share),
  /** Added to the network's logit first. */
  networkOffset: entry(-1.5, real),
  /**
   * Samples that come more often than once a minute have lasted less, and give more chances of a false alarm.
   * The mixed signal is this much lower for each factor of e.
   */
  fineLogits: entry(0, size),
  /** The rules alone give a signal this far under their own, for faults that the network was never taught. */
  rulesMargin: entry(7, real),
  /** The same for a drift, or a step that has lasted, since a network takes a lone series that moves for a glitch. */
  lastingMargin: entry(-0.5, real),
  /** The weights of the network's logit and of the log of the rules' blame in the ranking. */
  networkRanking: entry(1, size),
  rulesRanking: entry(4, size),
  /** The network counts at most this many logits against a service. */
  networkVeto: entry(6, size),
  /** About the strength that noise gives, so that calm services are not told apart by it. */
  calm: entry(0.2, positive),
};

const TABLE = {
  /** Telemetry that is scraped less often than the grid's step comes as repeats. */
  cadence: {
    /** What is assumed of values that repeat from the start, until they have changed twice. */
    assumedSeconds: entry(60, positive),
    maxSeconds: entry(300, positive),
  },

  /** What is usual for a series: the median and the spread of its recent past. */
  usual: {
    /** It spans this long, within these counts of samples. */
    seconds: entry(7200, positive),
    leastSamples: entry(24, count),
    mostSamples: entry(120, count),
    /** It is used from this many samples on. */
    minSamples: entry(5, count),
    /** While it is younger than these it may have seen only a start-up, and holds no sample out. */
    settledSeconds: entry(150, size),
    settledSamples: entry(8, count),
    /** A sample waits this long, and this many samples, so that a fault's start is not yet usual. */
    lagSeconds: entry(60, size),
    lagSamples: entry(3, count),
    /** A few samples understate the spread, so it is widened by this over their number. */
    youngWidening: entry(5, size),
    /** Added to the spread, since so small a change is never news. */
    minSpread: entry(0.02, positive),
    /** After so long a gap outside an alarm, it is learned again. */
    staleSeconds: entry(3600, positive),
  },

  /** Added to a value and its usual one before their ratio is taken, so that a tiny series cannot make a large one. */
  floor: {
    ownShare: entry(0.03, someShare),
    /** Of the same kind's typical size in the other services. */
    peerShare: entry(0.05, share),
    memoryPeerShare: entry(0.01, share),
    /** For the share of requests that fail, with this many failures in a sample, or in a long while, on top, up to the most. */
    errorRatio: entry(0.003, someShare),
    errors: entry(2, size),
    maxErrorRatio: entry(0.2, someShare),
    /** Where requests are not counted, errors are taken to be among this many a second. */
    assumedRequests: entry(10, positive),
  },

  /** A change counts by how much of it has lasted: for a short while, and for a long one. */
  lasting: {
    shortSeconds: entry(15, size),
    shortSamples: entry(2, count),
    /** Latency and errors are of all the requests since the last sample, so one of this long, and of this many, has lasted. */
    soleSeconds: entry(240, positive),
    soleRequests: entry(100, size),
    longSeconds: entry(60, size),
    longSamples: entry(5, count),
  },

  /** An episode is a stretch in which a series stays out of its usual range. */
  episodes: {
    spreads: entry(3, positive),
    minSize: entry(0.1, positive),
    /** The largest past ones are kept, and count for less and less until they are this old. */
    kept: entry(12, count),
    memorySeconds: entry(28 * 86_400, z.number().positive()),
    /** A past one is like this one by the cube of the ratio of their sizes, if it lasted this share as long. */
    lastedShare: entry(0.67, someShare),
    /** After this many like it, a change counts for half. Latency and errors take more. */
    habit: entry(2, positive),
    harmHabit: entry(4, positive),
    /** The same for those that the kind has had in any service while users were fine, of which more are kept. */
    kindHabit: entry(5, positive),
    keptOfKind: entry(48, count),
    /** One that has not grown by `minSize` for this long, and hurts nobody, becomes the new normal. */
    acceptSeconds: entry(1200, positive),
    /** A rise in latency of under this size is taken to hurt nobody, and so is one of under this share of requests failing. */
    harmlessLatency: entry(0.6, size),
    harmlessErrorRatio: entry(0.01, share),
    /** One that does hurt becomes normal only after this long. */
    maxSeconds: entry(86_400, positive),
  },

  /** What explains a change, beside habit. */
  explained: {
    /** A change counts in full once this share of it is beyond what the same time of earlier days had. */
    beyondDaysShare: entry(0.67, someShare),
    /** Services are compared where at least this many have a kind. */
    minPeers: entry(4, count),
    /** Resource use that rises alike in this share of them, and in at least this many, is load and no fault of one. */
    commonShare: entry(0.35, someShare),
    minCommon: entry(3, count),
    /** With this share of a typical service's traffic, latency and errors count for half, and with none for this. */
    idleShare: entry(0.05, size),
    leastServed: entry(0.15, share),
    /** Series of unknown kinds count in full once their service has been watched this long. */
    youngSeconds: entry(7200, positive),
  },

  /** A steady rise over minutes, hours or days, which the usual range would follow. */
  drift: {
    /** The finest blocks that it is sought in. Each further scale has blocks twice as long. */
    blockSeconds: entry(10, positive),
    /** Only memory is steady enough for blocks shorter than this. */
    noisyBlockSeconds: entry(40, size),
    scales: entry(15, count.max(20)),
    /** It is at most this many times what the median rise of a block adds up to, which leaves out steps. */
    steadyFactor: entry(1.3, positive),
  },

  /** When a rising series is expected at its limit. */
  forecast: {
    /** A rise is followed into the future for at most this many times as far as it has come. */
    reach: entry(3, positive),
    /** It warns, and then pages, with this long left. */
    warningSeconds: entry(3 * 3600, size),
    criticalSeconds: entry(1800, size),
    /** The odds that it is there within the horizon are the horizon over the time left, to this power. */
    sharpness: entry(3, positive),
  },

  /** The rules, which need no training. A series' strength is its unexplained size. */
  rules: {
    /** At this many spreads from the usual, a size counts for half. */
    halfSpreads: entry(4, positive),
    /** No strength is greater, since beyond it the size of a ratio says more about the usual value than the fault. */
    maxStrength: entry(4, positive),
    /** How much a strength counts in each pool. */
    latency: entry(1, size),
    errors: entry(1, size),
    load: entry(1, size),
    memory: entry(1.7, size),
    rise: entry(0.6, size),
    fall: entry(1.5, size),
    traffic: entry(0.15, size),
    /** Several series of a pool that move together count for more. */
    breadth: entry(0.3, size),
    /** A service at this strength is as sure a fault as the network's `usualWarning`... */
    warning: entry(1.4, positive),
    /** ...and each factor of e in strength is worth this many logits. */
    logits: entry(6, positive),
    /** A drift warns by itself once it has gone on this long, and a step in latency or errors once it has this long. */
    driftSeconds: entry(900, size),
    lastingSeconds: entry(120, size),
    /** In an entry service's latency or errors they count this many times, since users feel them. */
    feltFactor: entry(1.6, positive),
    /** And this share more of its requests failing warns, however many failed before. */
    feltErrorRatio: entry(0.04, someShare),
    /** Users are cut off when the entry services' traffic has fallen by this strength. */
    outage: entry(2, positive),
    /** The second strongest service counts for this share, since a fault seldom shows in one alone. */
    secondShare: entry(0.5, share),
    /** Symptoms grow on their way up the calls, so a callee with this share of its caller's explains half of them. */
    explainingShare: entry(0.3, someShare),
    /** What a callee takes on of the blame that it explains. */
    passedShare: entry(0.7, share),
    /** A service's latency and errors start with blame by its share of the busiest one's requests, to this power. */
    reachPower: entry(0.3, size),
    /** A release or a silence that began up to this long before the trouble is a clue to it. */
    clueSeconds: entry(600, size),
    /** A release is less of a clue by a factor of e for each stretch this long before the trouble. */
    releaseSeconds: entry(180, positive),
    /** With no errors of its own, a released service explains its callers' as if it had this many times theirs... */
    releaseShare: entry(1.5, size),
    /** ...and its blame counts this many times. */
    releaseFactor: entry(2, positive),
    /** Errors that begin just after a release add up to this to the fault signal. */
    releaseLogits: entry(2, size),
  },

  blend: BLEND,
  /** On a system that it has never seen, the network is trusted less than the rules. */
  newSystemBlend: {
    ...BLEND,
    network: entry(0.25, share),
    networkOffset: entry(0.5, real),
    fineLogits: entry(0.7, size),
    rulesMargin: entry(5, real),
    networkRanking: entry(0.5, size),
    networkVeto: entry(1.5, size),
  },
};

export type Pooled = RecordOf<typeof TABLE>;
export const { schema: pooledSchema, defaults: DEFAULT_POOLED } = recordOf(TABLE);

export const withNewSystemBlend = (pooled: Pooled): Pooled => ({
  ...pooled,
  blend: pooled.newSystemBlend,
});
