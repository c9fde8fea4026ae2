// Reads one stored case, to show its telemetry or to replay it.
import { parentPort } from 'node:worker_threads';
import type { EvaluatedCase } from '@forewarn/contracts';
import { viewCase, type CaseFiles, type CaseView } from '@forewarn/dataset';
import type { ThreadMessage } from '@forewarn/orchestration';

export type CaseOrder = CaseView | { case: EvaluatedCase; modelFile: Uint8Array };

export interface CaseTask {
  dir: string;
  files: CaseFiles;
  order: CaseOrder;
}

async function obey({ dir, files, order }: CaseTask): Promise<object> {
  if (!('modelFile' in order)) return viewCase(dir, files, order);
  const { replayCase } = await import('@forewarn/pipeline');
  const { parseModelFile } = await import('@forewarn/scoring');
  return replayCase(parseModelFile(order.modelFile), dir, files.folder, order.case);
}

parentPort!.on('message', async (task: CaseTask) =>
  parentPort!.postMessage({ result: await obey(task) } satisfies ThreadMessage<object>),
);
