import { diffWordsWithSpace, parsePatch, type StructuredPatchHunk, structuredPatch } from 'diff';
import { ChevronRight } from 'lucide-react';
import { Fragment, useMemo, useState } from 'react';

/** A longer file starts folded, and so do those after the first few. */
const MAX_OPEN_LINES = 400;
const MAX_OPEN_FILES = 20;
const MAX_MARKED_WORDS = 20;
const SIGNS: Record<string, string> = { '+': 'added', '-': 'removed' };

function numbered({ oldStart, newStart, lines }: StructuredPatchHunk) {
  let [before, after] = [oldStart, newStart];
  return lines
    .filter((line) => !line.startsWith('\\'))
    .map((line) => {
      const sign = line.charAt(0);
      return { sign, text: line.slice(1), before: sign === '+' ? '' : before++, after: sign === '-' ? '' : after++ };
    });
}

type Line = ReturnType<typeof numbered>[number];

/** Where one line takes the place of one other, the words that differ are marked. */
function Words({ lines, at }: { lines: Line[]; at: number }) {
  const { sign, text } = lines[at]!;
  const first = sign === '-' ? at : at - 1;
  const signs = [-1, 0, 1, 2].map((by) => lines[first + by]?.sign ?? ' ').join('');
  const parts =
    sign !== ' ' &&
    signs === ' -+ ' &&
    diffWordsWithSpace(lines[first]!.text, lines[first + 1]!.text, { maxEditLength: MAX_MARKED_WORDS });
  if (!parts) return text;
  return parts
    .filter((part) => !(sign === '-' ? part.added : part.removed))
    .map(({ value, added, removed }, index) => (added || removed ? <mark key={index}>{value}</mark> : value));
}

function Hunks({ hunks }: { hunks: StructuredPatchHunk[] }) {
  return (
    <div className="diff mono">
      {hunks.map((hunk, index) => (
        <Fragment key={index}>
          {index > 0 && <div className="diff-gap" />}
          {numbered(hunk).map(({ sign, before, after }, line, lines) => (
            <div key={line} className={`diff-line ${SIGNS[sign] ?? ''}`}>
              <span className="wide-only">{before}</span>
              <span>{after}</span>
              <span>{sign}</span>
              <span>
                <Words lines={lines} at={line} />
              </span>
            </div>
          ))}
        </Fragment>
      ))}
    </div>
  );
}

export function TextDiff({ before, after }: { before: string; after: string }) {
  const { hunks } = useMemo(() => structuredPatch('', '', before, after, '', '', { context: 3 }), [before, after]);
  return <Hunks hunks={hunks} />;
}

/** One that was cut short, or has no lines to show, such as an image, is shown as git wrote it. */
function readFile(text: string) {
  const header = /^diff --git "?a\/.*"? "?b\/(.*?)"?$/m.exec(text)?.[1] ?? '';
  try {
    return { name: header, text, hunks: parsePatch(text)[0]?.hunks ?? [] };
  } catch {
    return { name: header, text, hunks: [] };
  }
}

function FileDiff({ file: { name, text, hunks }, early }: { file: ReturnType<typeof readFile>; early: boolean }) {
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const [open, setOpen] = useState(early && text.split('\n').length <= MAX_OPEN_LINES);
  const signed = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return (
    <details className="card file" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="item mono" data-row>
        <ChevronRight className="chevron" />
        <span className="grow wrap">{name}</span>
        <span className="tone-green">+{signed('+')}</span>
        <span className="tone-red">−{signed('-')}</span>
      </summary>
      {open && (hunks.length > 0 ? <Hunks hunks={hunks} /> : <pre className="code">{text}</pre>)}
    </details>
  );
}

export function Patch({ patch }: { patch: string }) {
  const files = useMemo(() => patch.split(/^(?=diff --git )/m).map(readFile), [patch]);
  return files.map((file, index) => (
    <FileDiff key={`${index} ${file.name}`} file={file} early={index < MAX_OPEN_FILES} />
  ));
}
