// A made-up shop for Prometheus to scrape. A fault slows one service more and more, and its caller with it.
import { randomLcg } from 'd3-random';

export const SERVICES = ['web', 'cart', 'payment', 'search'] as const;
/** When web's latency passes half a second, which is its SLO. */
const BREACH_AFTER_SECONDS = 20;
const CYCLE = { healthySeconds: 50, faultSeconds: 24, count: 9 };

export function exporter(nowSeconds: number) {
  const random = randomLcg(0.25);
  const noisy = (value) => value * (0.97 + 0.06 * random());
  const faultFrom = (start, service, end = Infinity) => ({
    service,
    start,
    breach: start + BREACH_AFTER_SECONDS,
    end,
  });

  const cycleSeconds = CYCLE.healthySeconds + CYCLE.faultSeconds;
  const firstSeconds = nowSeconds - CYCLE.count * cycleSeconds - CYCLE.healthySeconds;
  const past = Array.from({ length: CYCLE.count }, (_, i) => {
    const start = firstSeconds + i * cycleSeconds + CYCLE.healthySeconds;
    return faultFrom(start, SERVICES[1 + (i % 3)], start + CYCLE.faultSeconds);
  });
  const faults = [...past];

  function sample(kind, service, seconds) {
    const fault = faults.find(({ start, end }) => start <= seconds && seconds <= end);
    const growth = fault ? (seconds - fault.start) / BREACH_AFTER_SECONDS : 0;
    const own = fault?.service === service ? growth : 0;
    const latency = service === 'web' ? 0.1 + 0.4 * growth ** 2 : 0.02 + 0.4 * own;
    return `${kind}{service="${service}"} ${noisy(kind === 'cpu' ? 0.2 + 0.6 * own : latency)}`;
  }
  const series = ['cpu', 'latency'].flatMap((kind) => SERVICES.map((service) => [kind, service]));

  return {
    past,
    /** As OpenMetrics samples, up to `nowSeconds`. */
    history: series.flatMap(([kind, service]) =>
      Array.from(
        { length: nowSeconds - firstSeconds },
        (_, i) => `${sample(kind, service, firstSeconds + i)} ${firstSeconds + i}`,
      ),
    ),
    scrape: () =>
      series.map(([kind, service]) => `${sample(kind, service, Date.now() / 1000)}\n`).join(''),
    inject(service) {
      faults.push(faultFrom(Date.now() / 1000, service));
      return faults.at(-1)!;
    },
    heal: () => void (faults.at(-1)!.end = Date.now() / 1000),
  };
}
