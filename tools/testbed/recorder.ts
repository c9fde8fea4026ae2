// Receives the shop's OTLP with no server, and sums it up in steps as a monitor does.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { MODALITIES } from '@forewarn/contracts';
import {
  Assembler,
  batchWriter,
  decodeOtlpRequest,
  NO_MAPPING,
  type RecordedStep,
} from '@forewarn/telemetry';
import { range } from 'd3-array';

export interface Recorder {
  url: string;
  /** Stops listening, and returns the steps that end after `fromSeconds`, up to `toSeconds`. */
  finish(fromSeconds: number, toSeconds: number): RecordedStep[];
}

const ADMIT_ALL = { afterSeconds: 0, untilSeconds: Infinity, admits: () => true };

export async function startRecorder(stepSeconds: number): Promise<Recorder> {
  const assembler = new Assembler({ mapping: NO_MAPPING, ignoreServices: [] });
  const server = createServer(async (request, response) => {
    const modality = MODALITIES.find((name) => request.url === `/v1/${name}`);
    // A process that is killed may leave a request half sent.
    const body = await buffer(request).catch(() => undefined);
    if (!modality || !body) return void response.writeHead(400).end();
    const writer = batchWriter(modality, ADMIT_ALL);
    decodeOtlpRequest(body, modality, 'protobuf', writer.sink);
    assembler.add(writer.finish().batch);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    finish(fromSeconds, toSeconds) {
      server.close().closeAllConnections();
      return range(assembler.nextEnd(stepSeconds)!, toSeconds, stepSeconds)
        .map((timeSeconds) => assembler.close(timeSeconds, stepSeconds, []).step)
        .filter(({ timeSeconds }) => timeSeconds > fromSeconds);
    },
  };
}
