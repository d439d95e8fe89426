/** The files of a message or a report. A message also names them in its last lines, in words that are meant for a model. */
import { FileText, FileX, Image } from 'lucide-react';
import { apiAddress } from '../data/client';
import type { StoredFile } from '../data/types';
import { capital, fileSize } from './format';

const NOTE = /^\[Attached: "((?:[^"\\]|\\.)*)", (its text follows this message|img_\w+|kept for .*|not read.*)\]$/;

interface Named {
  name: string;
  outcome: string;
}

export function splitFiles(text: string): { words: string; named: Named[] } {
  const named: Named[] = [];
  const lines = text.split('\n').filter((line) => {
    const [, name, outcome] = NOTE.exec(line) ?? [];
    if (name !== undefined && outcome) named.push({ name: name.replace(/\\(["\\])/g, '$1'), outcome });
    return !outcome;
  });
  return { words: lines.join('\n'), named };
}

/** For a place with room for one line. */
export function previewOf(text: string, maxChars: number): string {
  const { words, named } = splitFiles(text);
  return (words.trim() || named.map(({ name }) => name).join(', ')).slice(0, maxChars);
}

export const isImage = ({ type }: StoredFile) => type.startsWith('image/');

export const addressOf = ({ id }: StoredFile) => apiAddress(`/files/${id}`);

export function FileLink({ file }: { file: StoredFile }) {
  const Icon = isImage(file) ? Image : FileText;
  return (
    <a href={addressOf(file)} download={file.name} className="attached sent" title={`Download ${file.name}`}>
      <Icon className="muted" />
      <span className="truncate">{file.name}</span>
      <span className="muted size">{fileSize(file.size)}</span>
    </a>
  );
}

/** The images among the files, each of which opens at its full size. */
export function Pictures({ files }: { files: StoredFile[] }) {
  if (!files.some(isImage)) return null;
  return (
    <div className="images">
      {files.filter(isImage).map((file) => (
        <a key={file.id} href={addressOf(file)} target="_blank" rel="noreferrer">
          <img src={addressOf(file)} alt={file.name} loading="lazy" />
        </a>
      ))}
    </div>
  );
}

const isUnread = ({ outcome }: Named) => outcome.startsWith('not read');

/** A file is only named if it could not be taken, or if the page has nothing but the message's text. */
export function Files({ files, named = [] }: { files: StoredFile[]; named?: Named[] }) {
  const onlyNamed = files.length > 0 ? named.filter(isUnread) : named;
  if (files.length + onlyNamed.length === 0) return null;
  return (
    <ul className="row wrap files" aria-label="Attachments">
      {files.map((file, index) => (
        <li key={`${index} ${file.id}`}>
          <FileLink file={file} />
        </li>
      ))}
      {onlyNamed.map((each, index) => {
        const Icon = isUnread(each) ? FileX : each.outcome.startsWith('img_') ? Image : FileText;
        return (
          <li key={index} className="attached sent" title={each.name}>
            <Icon className="muted" />
            <span className="truncate">{each.name}</span>
            {isUnread(each) && <span className="muted">{capital(each.outcome)}</span>}
          </li>
        );
      })}
    </ul>
  );
}
