export { encodeBatch, type OtlpBatch, type Sample } from './encode.ts';
export { sendPlayback, readPlayback } from './replay.ts';
export { otlpSender, type OtlpSender } from './send.ts';
