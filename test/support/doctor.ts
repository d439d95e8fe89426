import { inflateSync } from 'node:zlib';
import { type Ask, bash, report, route, tool } from './model.js';

/** Looks at the picture as a model would. Its pixels follow the header's chunk, three bytes each. */
function coloursIn(dataUrl: string): string[] {
  const png = Buffer.from(dataUrl.split(',')[1]!, 'base64');
  const row = inflateSync(png.subarray(41, 41 + png.readUInt32BE(33))).subarray(1);
  return [0, 1, 2, 3].map((stripe) => {
    const [red = 0, green = 0] = row.subarray((stripe * png.readUInt32BE(16) * 3) / 4);
    return red > 128 ? (green > 128 ? 'yellow' : 'red') : green > 128 ? 'green' : 'blue';
  });
}

/** A model that does the Ticket of `doctor --live` from what it is shown, and fills in every field. */
export function playDoctorsTicket(ask: Ask): void {
  if (ask.tools.includes('confirm')) return ask.reply('I would rather talk.');
  if (ask.speaker === 'router') {
    const request = ask.triggers.find(({ kind }) => kind === 'request');
    if (request) ask.reply(route({ trigger: request.id, action: 'start', machine: '', fact: '' }));
    return;
  }
  const seen = JSON.stringify(ask.body.messages);
  const read = (path: string, offset = 0, limit = 0) => tool('read', { path, offset, limit });
  if (!seen.includes('The first code'))
    return ask.reply(read('long.txt'), read('picture.png'), read('answers.txt', 2, 1));
  if (seen.includes('sandbox=')) return ask.reply(report('done', 'Done.'));
  if (ask.body.messages.some(({ tool_calls: calls }) => calls?.some((call) => call.function.name === 'bash')))
    return ask.reply('Waiting.');
  const edits = [
    { old: 'CODES', new: seen.match(/(?<=code is )\d+/g)!.join(' ') },
    { old: 'COLOURS', new: coloursIn(ask.images[0]!).join(', ') },
  ];
  ask.reply(tool('edit', { path: 'answers.txt', edits: JSON.stringify(edits) }), bash('sh check.sh', { why: '' }));
}
