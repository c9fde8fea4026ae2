import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { planDataset } from './campaign.ts';
import type { FaultKind } from './faults.ts';
import { fillEmptyFolder, ROWS_PER_WRITE, toCsv, toIso } from './files.ts';
import type { CaseOptions, DatasetOptions } from './options.ts';
import { planScenario, type Scenario } from './scenario.ts';
import { simulate } from './simulate.ts';
import { SLO } from './slo.ts';
import { ENTRY_SERVICE, type System } from './system.ts';
import { TABLES, type Row } from './tables.ts';

/** A case's labels, in Unix seconds. All but `name` are null for a healthy case. */
export interface SimulatedCase {
  name: string;
  service: string | null;
  fault: FaultKind | null;
  startSeconds: number | null;
  /** When the gateway's SLO was breached. Null for a harmless fault. */
  failureSeconds: number | null;
  /** Null when the case ends with the fault still on. */
  endSeconds: number | null;
}

async function recordCase(dir: string, scenario: Scenario): Promise<SimulatedCase> {
  await mkdir(dir, { recursive: true });
  const files = [...new Set(scenario.modalities)].map((modality) => ({
    path: join(dir, `${modality}.csv`),
    table: TABLES[modality],
    pending: [TABLES[modality].header(scenario.system)] as Row[],
  }));
  let failureSeconds: number | null = null;
  for (const tick of simulate(scenario)) {
    ({ failureSeconds } = tick);
    const last = tick.timeSeconds === scenario.endSeconds;
    for (const { path, table, pending } of files) {
      for (const row of table.rows(tick)) pending.push(row);
      if (pending.length >= (last ? 1 : ROWS_PER_WRITE))
        await appendFile(path, toCsv(pending.splice(0)));
    }
  }
  const { fault } = scenario;
  return {
    name: basename(resolve(dir)),
    service: fault?.service ?? null,
    fault: fault?.kind ?? null,
    startSeconds: fault?.startSeconds ?? null,
    failureSeconds,
    endSeconds: fault?.endSeconds ?? null,
  };
}

function incidentRows(cases: SimulatedCase[]): Row[] {
  const rows = cases
    .filter(({ fault }) => fault !== null)
    .map(({ name, startSeconds, failureSeconds, endSeconds, service, fault }) => [
      name,
      ...[startSeconds, failureSeconds, endSeconds].map(toIso),
      service,
      fault,
    ]);
  return [['case', 'start', 'failure', 'end', 'service', 'fault'], ...rows];
}

function dependencyRows(system: System): Row[] {
  const rows = system.flatMap(({ name, calls }) =>
    calls.map(({ callee }) => [name, system[callee]!.name]),
  );
  return [['caller', 'callee'], ...rows];
}

const readme = (seed: number): string =>
  `This data is simulated. Forewarn's simulator wrote it with seed ${seed}.\n` +
  `A failure is when ${ENTRY_SERVICE}'s P90 latency passed ${SLO.latencyP90Seconds} s, or its error ratio ` +
  `${SLO.errorRatio}, in ${SLO.violations} of ${SLO.samples} samples of ${SLO.sampleSeconds} s.\n`;

/** Writes one case's telemetry, with no labels, straight into the new or empty folder `dir`. */
export async function writeCase(dir: string, options: CaseOptions): Promise<SimulatedCase> {
  const scenario = planScenario(options);
  return fillEmptyFolder(dir, () => recordCase(dir, scenario));
}

/** Writes a labelled dataset into the new or empty folder `dir`. */
export async function writeDataset(dir: string, options: DatasetOptions): Promise<SimulatedCase[]> {
  const scenarios = planDataset(options);
  const digits = Math.max(3, String(scenarios.length).length);
  return fillEmptyFolder(dir, async () => {
    const cases: SimulatedCase[] = [];
    for (const [index, scenario] of scenarios.entries()) {
      const name = `case-${String(index + 1).padStart(digits, '0')}`;
      cases.push(await recordCase(join(dir, name), scenario));
    }
    await writeFile(join(dir, 'incidents.csv'), toCsv(incidentRows(cases)));
    await writeFile(join(dir, 'dependencies.csv'), toCsv(dependencyRows(scenarios[0]!.system)));
    await writeFile(join(dir, 'README.txt'), readme(options.seed));
    return cases;
  });
}
