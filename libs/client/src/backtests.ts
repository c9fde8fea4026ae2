import {
  backtestLineSchema,
  discoveryResultSchema,
  type BacktestRequest,
  type BacktestResult,
  type DiscoveryRequest,
  type DiscoveryResult,
  type Progress,
} from '@forewarn/contracts';
import { RefusedError, UnreachableError, type Transport } from './transport.ts';

/** Both need the scope `admin`, and store nothing. */
export interface BacktestCalls {
  /** What a monitor would read of a Prometheus. */
  discover(request: DiscoveryRequest): Promise<DiscoveryResult>;
  /** What the starter would have said of its history. The server stops when the connection ends. */
  backtest(
    request: BacktestRequest,
    onProgress?: (progress: Progress) => void,
  ): Promise<BacktestResult>;
}

/** A connection that breaks ends them too. */
async function* linesOf({ body }: Response): AsyncIterable<string> {
  const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ''; ;) {
    const text = (await reader.read().catch(() => undefined))?.value;
    if (text === undefined) return;
    const lines = (rest + text).split('\n');
    rest = lines.pop()!;
    yield* lines.filter(Boolean);
  }
}

export function backtestCalls({ send, post }: Transport): BacktestCalls {
  return {
    discover: (request) => post(discoveryResultSchema, '/discoveries', request),
    async backtest(request, onProgress) {
      const response = await send('/backtests', { method: 'POST', body: JSON.stringify(request) });
      for await (const text of linesOf(response)) {
        const line = backtestLineSchema.parse(JSON.parse(text));
        if ('result' in line) return line.result;
        if ('problem' in line) throw new RefusedError(line.problem);
        onProgress?.(line.progress);
      }
      throw new UnreachableError('the connection ended before the backtest did. Run it again.');
    },
  };
}
