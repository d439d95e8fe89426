import { join } from 'node:path';
import { generate } from 'selfsigned';
import { scratch } from './files.js';

interface Options {
  /** Without one, the certificate signs itself. */
  signer?: { cert: string; key: string };
  /** Makes the certificate of an authority with this name. */
  authority?: string;
  until?: string;
}

/** For localhost and *.example.test. A process trusts it through NODE_EXTRA_CA_CERTS. */
export async function certificate({ signer, authority, until = '2120-01-01' }: Options = {}) {
  const { cert, private: key } = await generate([{ name: 'commonName', value: authority ?? 'localhost' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date('2020-01-01'),
    notAfterDate: new Date(until),
    ca: signer,
    extensions: [
      { name: 'basicConstraints', cA: authority !== undefined },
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
