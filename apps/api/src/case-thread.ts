// Reads one stored case, to show its telemetry or to replay it.
import type { EvaluatedCase } from '@forewarn/contracts';
import { viewCase, type CaseFiles, type CaseView } from '@forewarn/dataset';
import { expose } from '@forewarn/threads';

export interface StoredCase {
  dir: string;
  files: CaseFiles;
}

export default expose({
  view: ({ dir, files, view }: StoredCase & { view: CaseView }) => viewCase(dir, files, view),
  async replay(input: StoredCase & { case: EvaluatedCase; modelFile: Uint8Array }) {
    const { replayCase } = await import('@forewarn/pipeline');
    const { parseModelFile } = await import('@forewarn/scoring');
    return replayCase(parseModelFile(input.modelFile), input.dir, input.files.folder, input.case);
  },
});
