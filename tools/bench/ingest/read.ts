// Reads one file and prints what that cost. main.ts runs it in a process of its own.
import { readCase } from '@forewarn/telemetry';
import { sum } from 'd3-array';

export interface Measurement {
  spans: number;
  seconds: number;
  cpuSeconds: number;
  peakMegabytes: number;
}

const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
void readCase(process.argv[2]!).then(({ coverage }) => {
  const { user, system } = process.cpuUsage(cpuBefore);
  const measurement: Measurement = {
    spans: sum(coverage, ({ records, skipped }) => records - skipped),
    seconds: (performance.now() - began) / 1000,
    cpuSeconds: (user + system) / 1e6,
    peakMegabytes: (process.resourceUsage().maxRSS * 1024) / 1e6,
  };
  console.log(JSON.stringify(measurement));
});
