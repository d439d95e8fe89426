/**
 * Shows what people, models and commands wrote. None of it is markup: code is set in its own type, and ids and addresses
 * become links that read exactly as they lead.
 */
import { memo, useState } from 'react';
import { Link } from 'wouter';
import { apiAddress } from '../data/client';
import type { StoredFile } from '../data/types';
import { Button } from './button';
import { Files, Pictures, splitFiles } from './files';

const ID = '(?:tkt|sub|trg|thr|job|call|msg|mem|apr|drf|inc|rtn|img|file)_[a-z0-9]{12}';
const WHOLE_ID = new RegExp(`^${ID}$`);
const IDS = new RegExp(`\\b(${ID})\\b`);
const PIECES = new RegExp(`(\`[^\`\\n]{1,500}\`|https?://[\\w.~:/?#@!$&*+,;=%-]{0,2000}[\\w/=#-]|\\b${ID}\\b)`);

export const isId = (text: string) => WHOLE_ID.test(text);

export function hrefOf(id: string): string {
  const [kind = ''] = id.split('_');
  const pages: Record<string, string> = {
    tkt: `/tickets/${id}`,
    sub: `/tickets/${id}`,
    trg: `/activity/${id}`,
    thr: `/threads/${id}`,
    mem: `/settings/memories/${id}`,
    inc: `/system/incidents/${id}`,
    file: `/files/${id}`,
    rtn: '/system',
  };
  return pages[kind] ?? `/go/${id}`;
}

export function IdLink({ id }: { id: string }) {
  return (
    <Link href={hrefOf(id)} className="id">
      {id}
    </Link>
  );
}

export function ExternalLink({ href, children = href }: { href: string; children?: string }) {
  return /^https?:\/\//.test(href) ? (
    <a href={href} className="link" target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  ) : (
    children
  );
}

/** Nothing but its ids is picked out. */
export const Linked = ({ text }: { text: string }) =>
  text.split(IDS).map((piece, index) => (index % 2 ? <IdLink key={index} id={piece} /> : piece));

export function Evidence({ lines }: { lines: string[] }) {
  if (lines.length === 0) return null;
  return (
    <pre className="code">
      <Linked text={lines.join('\n')} />
    </pre>
  );
}

export function Inline({ text }: { text: string }) {
  return text.split(PIECES).map((piece, index) => {
    if (index % 2 === 0) return piece;
    if (piece.startsWith('http')) return <ExternalLink key={index} href={piece} />;
    if (!piece.startsWith('`')) return <IdLink key={index} id={piece} />;
    return (
      <code key={index}>
        <Linked text={piece.slice(1, -1)} />
      </code>
    );
  });
}

interface Block {
  fence?: string;
  language?: string;
  lines: string[];
}

function blocksOf(text: string): Block[] {
  const blocks: Block[] = [{ lines: [] }];
  for (const line of text.split(/\r?\n/)) {
    const current = blocks.at(-1)!;
    const [, fence, language] = /^(`{3,})([\w+-]*)\s*$/.exec(line) ?? [];
    if (fence && !current.fence) blocks.push({ fence, language, lines: [] });
    else if (fence && !language && fence.length >= current.fence!.length) blocks.push({ lines: [] });
    else current.lines.push(line);
  }
  return blocks.filter(({ lines }) => lines.join('').trim() !== '');
}

const CHANGES: Record<string, string> = { '+': 'added', '-': 'removed' };

function Piece({ fence, language, lines }: Block) {
  if (!fence)
    return (
      <p dir="auto">
        <Inline text={lines.join('\n').trim()} />
      </p>
    );
  if (language !== 'diff') return <pre className="code">{lines.join('\n')}</pre>;
  return (
    <pre className="code">
      {lines.map((line, index) => (
        <span key={index} className={`line ${CHANGES[line.charAt(0)] ?? ''}`}>
          {line || ' '}
        </span>
      ))}
    </pre>
  );
}

interface TextProps {
  text: string;
  files?: StoredFile[];
  fold?: number;
}

/** One of much more than `fold` characters shows only its start, until the reader asks for the rest. */
export const Text = memo(function Text({ text, files = [], fold = 5000 }: TextProps) {
  const [whole, setWhole] = useState(false);
  const { words, named } = splitFiles(text);
  const folded = !whole && words.length > fold * 1.3;
  return (
    <div className="text">
      {blocksOf(folded ? `${words.slice(0, fold)}…`.toWellFormed() : words).map((block, index) => (
        <Piece key={index} {...block} />
      ))}
      {folded && (
        <div>
          <Button onClick={() => setWhole(true)}>Show all</Button>
        </div>
      )}
      <Files files={files} named={named} />
    </div>
  );
});

export function Images({ ids }: { ids: string[] }) {
  if (ids.length === 0) return null;
  return (
    <div className="images">
      {ids.map((id) => (
        <a key={id} href={apiAddress(`/images/${id}`)} target="_blank" rel="noreferrer">
          <img src={apiAddress(`/images/${id}`)} alt="An attached image" loading="lazy" />
        </a>
      ))}
    </div>
  );
}

/** All that a message or a report holds. The `images` of a person's message are also among its files. */
export function Contents({ text, files = [], fold, images = [] }: TextProps & { images?: string[] }) {
  return (
    <>
      <Text text={text} files={files} fold={fold} />
      {images.length > 0 ? <Images ids={images} /> : <Pictures files={files} />}
    </>
  );
}
