import { readCase, type ReadOptions } from '@forewarn/telemetry';
import { expose } from '@forewarn/threads';

export default expose({
  read: ({ path, options }: { path: string; options: Partial<ReadOptions> }) =>
    readCase(path, options),
});
