export { createApi, type Api } from './app.ts';
export { refuseGrpc, type GrpcHandler } from './otlp-grpc.ts';
