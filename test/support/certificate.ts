import { join } from 'node:path';
import { generate } from 'selfsigned';
import { scratch } from './files.js';

/** For localhost and *.example.test. A process trusts it through NODE_EXTRA_CA_CERTS. */
export async function certificate() {
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'localhost' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date('2020-01-01'),
    notAfterDate: new Date('2120-01-01'),
    extensions: [
      { name: 'basicConstraints', cA: false },
      {
        name: 'subjectAltName',
        altNames: [
          { type: 2, value: 'localhost' },
          { type: 2, value: '*.example.test' },
          { type: 7, ip: '127.0.0.1' },
        ],
      },
    ],
  });
  const folder = scratch({ 'cert.pem': cert, 'key.pem': key });
  return { cert, key, certFile: join(folder, 'cert.pem'), keyFile: join(folder, 'key.pem') };
}
