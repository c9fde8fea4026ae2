import { InputError, parseInput, type Modality } from '@forewarn/contracts';
import {
  canHit,
  MECHANISMS,
  settledPressure,
  severityFor,
  type Fault,
  type FaultSite,
} from './faults.ts';
import {
  caseOptionsSchema,
  type CaseOptions,
  type CaseSettings,
  type FaultRequest,
} from './options.ts';
import { randomStream, type Random, type Range } from './random.ts';
import {
  dailyCycle,
  planDeploys,
  planSurges,
  withRestarts,
  type Deploy,
  type Period,
  type Surge,
} from './routine.ts';
import { SLO } from './slo.ts';
import { buildSystem, type System } from './system.ts';

/** Everything that decides one case. Times are Unix seconds. */
export interface Scenario extends Period {
  seed: number;
  system: System;
  stepSeconds: number;
  rateSeconds: number;
  modalities: Modality[];
  tracesPerSecond: number;
  /** Multiplies the nominal request rate, before the daily cycle, surges and noise. */
  loadLevel: number;
  fault: Fault | null;
  deploys: Deploy[];
  surges: Surge[];
}

const LOAD_LEVELS: Range = [0.8, 1.15];
const HARMFUL_PRESSURE: Range = [1.6, 4];
const HARMLESS_PRESSURE: Range = [0.45, 0.75];
/** Severity is chosen for a load this far off, so that drift does not turn the outcome. */
const LOAD_MARGIN = 1.3;
const SUDDEN_RAMP_SECONDS: Range = [15, 35];
const RECOVERING_SHARE = 0.35;
const RECOVERY_SECONDS: Range = [30, 45];
/** From the first violation until the breach is certain to have been declared. */
const BREACH_SECONDS = (SLO.samples + 1) * SLO.sampleSeconds;

/** False where even the worst fault stays clear of users, as behind a call that nobody awaits. */
export function canHarm(system: System, site: FaultSite): boolean {
  const quietestLoad = 0.4;
  return settledPressure(system, site, 1, quietestLoad) >= HARMFUL_PRESSURE[0];
}

function locate(system: System, { service, kind, harmful }: FaultRequest): FaultSite {
  const site = { service: system.findIndex(({ name }) => name === service), kind };
  const suits = (index: number): boolean =>
    canHit(kind, system[index]!) && (!harmful || canHarm(system, { service: index, kind }));
  if (site.service >= 0 && suits(site.service)) return site;
  const choices = system.filter((_, index) => suits(index)).map(({ name }) => name);
  throw new InputError(
    `"${service}" cannot have a ${harmful ? 'harmful' : 'harmless'} ${kind} fault. ` +
      `Choose one of: ${choices.slice(0, 20).join(', ')}`,
  );
}

function planFault(
  system: System,
  request: FaultRequest,
  settings: CaseSettings,
  period: Period,
  loadLevel: number,
  random: Random,
): Fault {
  const site = locate(system, request);
  const load = loadLevel * dailyCycle(period.startSeconds);
  const severity = request.harmful
    ? severityFor(system, site, random.between(HARMFUL_PRESSURE), load / LOAD_MARGIN)
    : severityFor(system, site, random.between(HARMLESS_PRESSURE), load * LOAD_MARGIN) *
      random.between([0.6, 1]);

  const { onset } = MECHANISMS[request.kind];
  const sudden = onset === 'sudden' && !settings.gradualOnly;
  const buildUpSeconds = random.integer(sudden ? SUDDEN_RAMP_SECONDS : settings.buildUpSeconds);
  // A harmful fault passes the SLO's limit when the build-up ends, and goes on growing.
  const overshoot =
    request.harmful && onset !== 'latent' ? severity / severityFor(system, site, 1, load) : 1;

  const recoverySeconds = period.endSeconds - random.integer(RECOVERY_SECONDS);
  const recovers =
    random.unit() < RECOVERING_SHARE &&
    recoverySeconds >= period.startSeconds + buildUpSeconds + BREACH_SECONDS;
  return {
    service: request.service,
    kind: request.kind,
    severity,
    startSeconds: period.startSeconds,
    rampSeconds: buildUpSeconds * overshoot,
    endSeconds: recovers ? recoverySeconds : null,
  };
}

/** Draws a case's timing, load, fault severity, deploys and surges from its seed. */
export function planScenario(options: CaseOptions): Scenario {
  const settings = parseInput(caseOptionsSchema, options, 'simulator options');
  const { seed, stepSeconds, modalities, tracesPerSecond, fault: request } = settings;
  const neededSeconds = settings.buildUpSeconds[1] + BREACH_SECONDS;
  if (request?.harmful && settings.afterFaultSeconds[0] < neededSeconds)
    throw new InputError(
      `The case could end before its failure. Start afterFaultSeconds at ${neededSeconds} or more, ` +
        'or shorten buildUpSeconds',
    );

  const random = randomStream(seed, 'scenario');
  const system = buildSystem(settings.services);
  const loadLevel = random.between(LOAD_LEVELS);
  const onGrid = (seconds: number): number => Math.ceil(seconds / stepSeconds) * stepSeconds;
  const startSeconds = onGrid(settings.beginSeconds);
  const faultSeconds = startSeconds + random.integer(settings.beforeFaultSeconds);
  const drawnEndSeconds = faultSeconds + random.integer(settings.afterFaultSeconds);
  const endSeconds = onGrid(
    !request && settings.healthyCaseSeconds
      ? startSeconds + settings.healthyCaseSeconds
      : drawnEndSeconds,
  );
  const faultPeriod = { startSeconds: faultSeconds, endSeconds };
  const fault = request
    ? planFault(system, request, settings, faultPeriod, loadLevel, random)
    : null;

  // A surge or a restart during the fault could turn a harmless one into a harmful one.
  const clearOfFault = (event: Period): boolean => !fault || event.endSeconds <= faultSeconds;
  const period = { startSeconds, endSeconds };
  const deploys = withRestarts(
    planDeploys(system, period, settings.deploysPerDay, random),
    planDeploys(system, period, settings.restartsPerDay, randomStream(seed, 'restarts')),
  );
  return {
    ...period,
    seed,
    system,
    stepSeconds,
    rateSeconds: settings.rateSeconds ?? stepSeconds,
    modalities,
    tracesPerSecond,
    loadLevel,
    fault,
    deploys: deploys.filter(clearOfFault),
    surges: planSurges(period, settings.surgesPerDay, random).filter(clearOfFault),
  };
}
