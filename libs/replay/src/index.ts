export { encodeBatch, type Batch, type Sample } from './encode.ts';
export { playTape, readTape } from './replay.ts';
export { otlpSender, type OtlpSender } from './send.ts';
