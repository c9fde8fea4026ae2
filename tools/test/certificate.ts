import { execFileSync } from 'node:child_process';

/** Writes `cert.pem` and `key.pem`, self-signed for 127.0.0.1, into a folder. */
export function writeCertificate(cwd: string): void {
  const args =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test ' +
    '-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem';
  execFileSync('openssl', args.split(' '), { cwd, stdio: 'pipe' });
}
