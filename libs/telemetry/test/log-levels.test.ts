import { expect, test } from 'vitest';
import { classify } from '../src/aggregate/log-message.ts';

const LINES = {
  error: [
    '2023/08/26 16:45:00 [error] 31#31: *9 upstream timed out',
    '2023/08/26 16:45:00 [alert] 1#1: worker exited',
    '[2023-08-26 16:45:00.001][22][critical][main] assert',
    '[Sat Aug 26 16:45:00.000001 2023] [ssl:error] [pid 4] AH02032',
    '2023-08-26T16:45:00Z\terror\tqueue.go:9\tdropped',
    '16:45:00 | error | db | lost',
    'error: no route',
    'panic: nil map',
    'fail: Shop.Orders[0]',
    '4:45PM ERR lost',
    '[16:45:00 ERR] lost',
    'ERROR could not set level=info',
    'msg="INFO is \\"off\\"" level=error',
    '{"log.level":"error","message":"lost"}',
    '{"log":{"level":"error"},"message":"lost"}',
    '{"levelname":"CRITICAL","message":"lost"}',
    '{"LogLevel":"Error","Message":"lost"}',
    '{"@t":"2023-08-26T16:45:00Z","@mt":"lost","@l":"Fatal"}',
    '{"t":{"$date":"2023-08-26T16:45:00Z"},"s":"F","c":"REPL","msg":"lost"}',
  ],
  warning: ['warn: Shop.Orders[0]', '4:45PM WRN slow', '[warning] slow'],
  info: [
    'error rate is 0',
    '3 error pages were cached',
    'finished with error: none',
    'subscribed to [error] events',
    'err is nil',
    '10.0.0.1 - - [26/Aug/2023:16:45:00 +0000] "GET /error HTTP/1.1" 200',
    '[info] no ERROR today',
    'I0826 16:45:00.000001 1 sync.go:9] error: none',
    'msg="no ERROR today" level=info',
    'msg="set level=error" level="info"',
    '{"level":200,"level_name":"INFO","message":"ok"}',
    '{"@t":"2023-08-26T16:45:00Z","@mt":"no ERROR today"}',
    '{"s":"E","msg":"heading east"}',
  ],
};

test.each(Object.entries(LINES).flatMap(([level, lines]) => lines.map((line) => [line, level])))(
  '%s is %s',
  (message, level) => expect(classify({ message }).level).toBe(level),
);

test.each(['Message', '@mt'])('the template of JSON is that of its %s', (key) => {
  expect(classify({ message: JSON.stringify({ [key]: 'order lost' }) }).template).toBe(
    classify({ message: 'order lost' }).template,
  );
});
