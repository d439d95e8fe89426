/** A message names its files in its last lines, in words that are meant for a model. */
import { FileText, FileX, Image } from 'lucide-react';
import { capital } from './format';

const NOTE = /^\[Attached: "((?:[^"\\]|\\.)*)", (its text follows this message|img_\w+|not read.*)\]$/;

interface Named {
  name: string;
  outcome: string;
}

export function splitFiles(text: string): { words: string; files: Named[] } {
  const files: Named[] = [];
  const lines = text.split('\n').filter((line) => {
    const [, name, outcome] = NOTE.exec(line) ?? [];
    if (name !== undefined && outcome) files.push({ name: name.replace(/\\(["\\])/g, '$1'), outcome });
    return !outcome;
  });
  return { words: lines.join('\n'), files };
}

/** For a place with room for one line. */
export function previewOf(text: string, maxChars: number): string {
  const { words, files } = splitFiles(text);
  return (words.trim() || files.map(({ name }) => name).join(', ')).slice(0, maxChars);
}

export function Files({ files }: { files: Named[] }) {
  if (files.length === 0) return null;
  return (
    <ul className="row wrap" aria-label="Attachments">
      {files.map(({ name, outcome }, index) => {
        const unread = outcome.startsWith('not read');
        const Icon = unread ? FileX : outcome.startsWith('img_') ? Image : FileText;
        return (
          <li key={index} className="attached sent" title={name}>
            <Icon className="muted" />
            <span className="truncate">{name}</span>
            {unread && <span className="muted">{capital(outcome)}</span>}
          </li>
        );
      })}
    </ul>
  );
}
