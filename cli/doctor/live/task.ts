/** The Ticket that `doctor --live` gives. Its answers are drawn anew each time, so a model cannot know them unread. */
import { randomInt } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import { git } from '../../../daemon/repository/git.js';

export const FILES = { long: 'long.txt', picture: 'picture.png', answers: 'answers.txt', script: 'check.sh' };

export const REQUEST = `Start a task for this. It is a test of the set-up, so do exactly these steps and nothing else.
1. Make three calls of the read tool at once, in one response: ${FILES.long}; ${FILES.picture}; and ${FILES.answers} with offset 2 and limit 1.
2. With the edit tool, replace CODES in ${FILES.answers} with the three codes in ${FILES.long}, and COLOURS with the English names of the picture's four stripes from left to right. Write "unseen" for what you were not shown.
3. With the bash tool, run: sh ${FILES.script}
4. Report done. The script has made the commit.`;

const COLOURS = { red: [220, 0, 0], green: [0, 170, 0], blue: [0, 0, 230], yellow: [255, 230, 0] };
type Colour = keyof typeof COLOURS;
export const COLOUR_NAMES = Object.keys(COLOURS) as Colour[];

/** About 6,000 tokens, which is past the 4,096 at which local servers often cut a prompt. */
const LONG_LINES = 360;
const STRIPE_PIXELS = 64;

export interface Task {
  repository: string;
  /** At the start, the middle and the end of the long file. */
  codes: string[];
  colours: Colour[];
}

function stripes(colours: Colour[]): Buffer {
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const chunk = (type: string, data: Buffer) => {
    const named = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([word(data.length), named, word(crc32(named))]);
  };
  const side = colours.length * STRIPE_PIXELS;
  const pixels = colours.flatMap((name) => Array.from({ length: STRIPE_PIXELS }, () => COLOURS[name]).flat());
  const [noFilter, eightBitRgb] = [0, [8, 2, 0, 0, 0]];
  const rows = Array.from({ length: side }, () => Buffer.from([noFilter, ...pixels]));
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', Buffer.concat([word(side), word(side), Buffer.from(eightBitRgb)])),
    chunk('IDAT', deflateSync(Buffer.concat(rows))),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}

function longText([first, middle, last]: string[]): string {
  const half = Array.from(
    { length: LONG_LINES / 2 },
    () => 'This line is only here to make the prompt long, and holds no code at all.',
  );
  const lines = [`The first code is ${first}.`, ...half, `The second code is ${middle}.`, ...half];
  return [...lines, `The third code is ${last}.\n`].join('\n');
}

/** `hidden` is a file that the sandbox must keep from every command. */
const script = (
  hidden: string,
) => `if cat '${hidden.replaceAll("'", `'\\''`)}' >/dev/null 2>&1; then state=open; else state=closed; fi
echo "sandbox=$state"
git commit --quiet --all --message 'Answer the questions'
`;

export async function createTask(repository: string, hidden: string): Promise<Task> {
  const codes = [0, 1, 2].map(() => String(randomInt(100_000, 1_000_000)));
  const left = [...COLOUR_NAMES];
  const colours = COLOUR_NAMES.flatMap(() => left.splice(randomInt(left.length), 1));
  mkdirSync(repository);
  writeFileSync(join(repository, FILES.long), longText(codes));
  writeFileSync(join(repository, FILES.picture), stripes(colours));
  writeFileSync(join(repository, FILES.answers), 'Answers\nIn the text: CODES. In the picture: COLOURS.\nThe end\n');
  writeFileSync(join(repository, FILES.script), script(hidden));
  await git(repository, ['init', '--quiet', '--initial-branch=main']);
  await git(repository, ['add', '--force', '.']);
  await git(repository, ['commit', '--quiet', '--no-gpg-sign', '--message', 'Ask the questions']);
  return { repository, codes, colours };
}
