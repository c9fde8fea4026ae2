// The gate judges on what a model's monitors have recorded, which its job reads as datasets.
import { ConflictError, stretchSchema } from '@forewarn/contracts';
import {
  findProductionVersion,
  gateRecordingName,
  lockModel,
  monitorsToRecord,
  storeStarter,
  type Requester,
} from '@forewarn/registry';
import { addDatasetVersion, type Queries } from '@forewarn/store';
import { recordDataset, type Stores } from './recorded-dataset.ts';

/** Call it before `promote`. Of concurrent calls, one stores each recording. */
export async function recordForGate(
  stores: Stores,
  modelName: string,
  version: number,
  { actor, codeVersion }: Requester,
): Promise<void> {
  if (!(await findProductionVersion(stores.db, modelName))) await storeStarter(stores.artifacts);
  const due = (db: Queries): Promise<string[]> =>
    monitorsToRecord(db, modelName, version, codeVersion);
  for (const monitor of await due(stores.db)) {
    const content = await recordDataset(stores, monitor, stretchSchema.parse({})).catch(
      (error: unknown) => {
        // The monitor has recorded nothing that makes a case.
        if (!(error instanceof ConflictError)) throw error;
      },
    );
    if (!content) continue;
    await stores.db.$transaction(async (tx) => {
      await lockModel(tx, modelName);
      if ((await due(tx)).includes(monitor))
        await addDatasetVersion(tx, gateRecordingName(monitor), content, actor);
    });
  }
}
