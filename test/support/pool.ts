import { scratch } from './files.js';
import { BIN, NODE } from './processes.js';

/** The settings for machines on demand that are daemons on this computer, each with a home in `folder`. */
export function pool(more: object = {}) {
  const folder = scratch({ 'policy.yaml': 'sandbox: off' });
  const home = `${folder}/$SUPER_AGENT_MACHINE`;
  const start = [
    `mkdir ${home} && cp ${folder}/policy.yaml ${home} && env > ${home}/env && echo $$ > ${home}/pid`,
    `SUPER_AGENT_HOME=${home} exec ${NODE.join(' ')} ${BIN} daemon`,
  ].join(' && ');
  const stop = `echo $SUPER_AGENT_MACHINE >> ${folder}/stopped`;
  return { folder, settings: { machines: { onDemand: [{ name: 'box', start, stop, ...more }] } } };
}
