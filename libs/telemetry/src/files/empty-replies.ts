// What a script saves when its request for telemetry finds nothing, or asks the wrong thing.
import { InputError, type Modality } from '@forewarn/contracts';
import { headOf } from './bytes.ts';

const JAEGER_ERROR =
  /^\{\s*"data"\s*:\s*null\b[^{]*"errors"\s*:\s*\[\s*\{\s*"code"\s*:\s*(\d+)\s*,\s*"msg"\s*:\s*"([^"]{0,200})/;
const TEMPO_SEARCH = /^\{\s*"traces"\s*:\s*\[\s*(\]|\{[^{]*"root(ServiceName|TraceName)")/;
const EMPTY = /^(\{\s*("trace"\s*:\s*\{\s*\}\s*)?\})?$/;

/** Why a file holds no records, if its start shows that. One that should have held some is refused. */
export async function reasonEmpty(
  file: string,
  modality: Modality,
  hasSiblings: boolean,
): Promise<string | undefined> {
  if (modality !== 'traces' && !hasSiblings) return undefined;
  const head = (await headOf(file)).trim();
  if (EMPTY.test(head)) return head || hasSiblings ? 'it is empty' : undefined;
  if (modality !== 'traces') return undefined;
  if (TEMPO_SEARCH.test(head))
    throw new InputError(
      `${file} is a reply of Tempo's search, which lists traces without their spans. Export each trace from /api/traces/ID.`,
    );
  const [, code, message] = JAEGER_ERROR.exec(head) ?? [];
  if (code && code !== '404')
    throw new InputError(`${file} is an error from Jaeger: ${message}. Export it again.`);
  const reply = message ?? /^[\w ]{0,40}not found$/i.exec(head)?.[0];
  return reply && `it holds only the reply "${reply}"`;
}
