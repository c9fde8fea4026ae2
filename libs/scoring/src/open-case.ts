import { isDeepStrictEqual } from 'node:util';
import { InputError } from '@forewarn/contracts';
import { findEntry, namerFor, readDependencies } from '@forewarn/dataset';
import { atStep, gridSecondsOf } from '@forewarn/features';
import {
  NO_MAPPING,
  readCase,
  type Mapping,
  type ReadOptions,
  type ReadResult,
} from '@forewarn/telemetry';
import { forNewSystem, forSystem, recognise, systemNames } from './adapt.ts';
import type { TrainedModel } from './model-file.ts';

/** Which system some telemetry is of. With nothing given, it is told by its services. */
export interface SystemChoice {
  /** One of the model's. */
  system?: string;
  /** That it is none of the model's, whatever its services are called. The next two imply it. */
  newSystem?: boolean;
  entryServices?: string[];
  dependenciesFile?: string;
  /** The file to use for a new system if none is given. */
  nearbyDependenciesFile?: string;
}

/** How a model's telemetry is read: with the names and columns of its own dataset. */
export const readOptionsOf = ({
  config,
  features,
  entryServices,
  graph,
}: TrainedModel): ReadOptions => ({
  mapping: features.mapping,
  ignoreServices: config.features.ignoreServices,
  modalities: features.pooled
    ? (config.features.keepModalities ?? config.features.modalities)
    : features.channels.map((channel) => channel.modality),
  stepSeconds: features.pooled ? config.window.stepSeconds : features.plan.stepSeconds,
  knownServices: features.systems.length
    ? features.systems.flatMap((system) => system.expected.services)
    : [...entryServices, ...graph.edges.flatMap((edge) => [edge.from, edge.to])],
});

/** Reads a case's folder or a lone file. */
export const readCaseFor = (
  model: TrainedModel,
  path: string,
  mapping: Mapping = model.features.mapping,
): Promise<ReadResult> => readCase(path, { ...readOptionsOf(model), mapping });

function sharedMapping(model: TrainedModel, isNew: boolean): Mapping {
  const [first = model.features, ...others] = model.features.systems;
  if (others.every(({ mapping }) => isDeepStrictEqual(mapping, first.mapping)))
    return first.mapping;
  if (isNew) return NO_MAPPING;
  throw new InputError(
    `The model's systems (${systemNames(model)}) each have their own dataset.yaml. Name the telemetry's system, or say that it is a new one.`,
  );
}

/** Reads a case, and returns it with the model as it is for that case's system. */
export async function openCase(
  trained: TrainedModel,
  path: string,
  { system, entryServices = [], ...choice }: SystemChoice = {},
): Promise<ReadResult & { model: TrainedModel }> {
  const isNew = Boolean(choice.newSystem || entryServices.length || choice.dependenciesFile);
  if (system !== undefined) {
    if (isNew)
      throw new InputError("Name one of the model's systems or describe a new one, but not both.");
    const model = forSystem(trained, system);
    const read = await readCaseFor(model, path);
    return { ...read, model: atStep(model, gridSecondsOf(read.recording)) };
  }
  const mapping = sharedMapping(trained, isNew);
  const read = await readCaseFor(trained, path, mapping);
  const stepped = atStep(trained, gridSecondsOf(read.recording));
  const known = isNew ? undefined : recognise(stepped, read.recording);
  if (known) return { ...read, model: known };

  const file = choice.dependenciesFile ?? choice.nearbyDependenciesFile;
  const nameOf = namerFor(mapping, [read.recording]);
  const model = forNewSystem(stepped, read.recording, {
    entryServices: entryServices.length
      ? findEntry(entryServices.map(nameOf), [read.recording], []).services
      : [],
    calls: (file ? await readDependencies(file) : []).map(({ caller, callee }) => ({
      caller: nameOf(caller),
      callee: nameOf(callee),
    })),
  });
  const note =
    `scored as a system that the model has not seen, with ${model.calls.length} known calls${file ? ` (${file})` : ''} and ` +
    (model.entryServices.length
      ? `the entry service ${model.entryServices.join(', ')}`
      : 'no entry service, which makes the risk a guess. Name one');
  return { ...read, notes: [...read.notes, note], model };
}
