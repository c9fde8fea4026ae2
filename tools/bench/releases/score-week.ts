// `score` on a long recording, with a model that each build trained on another day of that system.
import { run, showTime } from './command.ts';
import { atMost, onBoth, shown, type Bench, type Both, type Group } from './row.ts';
import { FOUR_KINDS, modelOf, recording, type Simulated } from './simulated.ts';

function weekOf({ small }: Bench): Simulated {
  const size = small ? { services: 5, hours: 6 } : { services: 100, hours: 168 };
  return { ...size, stepSeconds: 15, faults: 7, kinds: FOUR_KINDS };
}

async function prepare(bench: Bench): Promise<{ week: string; models: Both<string> }> {
  const day = { ...weekOf(bench), hours: 24, faults: 12 };
  return {
    week: await recording(bench, weekOf(bench)),
    models: await onBoth(bench, (build) => modelOf(bench, build, day)),
  };
}

export const scoreWeek: Group = {
  prepare,
  async measure(bench) {
    const { week, models } = await prepare(bench);
    const runs = await onBoth(bench, (build) =>
      run(bench, build, ['score', models[build.name], week]),
    );
    const starter = await run(bench, bench.today, ['score', 'starter', week]);
    const { services, hours } = weekOf(bench);
    return [
      {
        work: `score, ${hours} h of ${services} services with 4 metrics at 15 s (simulated)`,
        ...shown(runs, showTime),
        target: atMost(runs.today.cpuSeconds, 20, 'CPU-s'),
      },
      { work: '  with the starter model', release: '-', today: showTime(starter) },
    ];
  },
};
