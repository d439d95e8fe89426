/** Finds the source's sql`…` statements with the TypeScript compiler, and has a database check them. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import type TypeScript from 'typescript';

// An import would have jest scan all nine megabytes of the compiler for its exports.
const ts = createRequire(import.meta.url)('typescript') as typeof TypeScript;

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const project = ts.parseJsonConfigFileContent(
  JSON.parse(readFileSync(join(ROOT, 'tsconfig.json'), 'utf8')),
  ts.sys,
  ROOT,
);
export const SOURCE_FILES = project.fileNames;

export interface Statement {
  /** The file and line. */
  place: string;
  text: string;
  parameters: number;
  /** The fields that its row type promises. */
  fields: string[];
}

function isStatement(node: TypeScript.Node): node is TypeScript.TaggedTemplateExpression {
  if (!ts.isTaggedTemplateExpression(node)) return false;
  const tag = ts.isPropertyAccessExpression(node.tag) ? node.tag.name : node.tag;
  return ts.isIdentifier(tag) && tag.text === 'sql';
}

function statementNodes(node: TypeScript.Node): TypeScript.TaggedTemplateExpression[] {
  const found = isStatement(node) ? [node] : [];
  ts.forEachChild(node, (child) => void found.push(...statementNodes(child)));
  return found;
}

/** The compiler gives the row type whether it is written out or inferred, as in count(await sql`…`). */
function fieldsOf(node: TypeScript.Node, checker: TypeScript.TypeChecker): string[] {
  const row = checker.getAwaitedType(checker.getTypeAtLocation(node))?.getNumberIndexType();
  return (row?.getProperties() ?? []).filter(({ flags }) => !(flags & ts.SymbolFlags.Optional)).map(({ name }) => name);
}

export function findStatements(files: string[]): Statement[] {
  // Compiling only the files that can hold a statement, and what they import, saves most of the time.
  const candidates = files.filter((file) => /\bsql\s*[<`]/.test(readFileSync(file, 'utf8')));
  const program = ts.createProgram(candidates, { ...project.options, types: [] });
  const checker = program.getTypeChecker();
  return candidates.flatMap((file) => {
    const source = program.getSourceFile(file)!;
    return statementNodes(source).map((node) => {
      const { template } = node;
      const [head, spans] = ts.isTemplateExpression(template)
        ? [template.head, template.templateSpans]
        : [template, []];
      return {
        place: `${relative(ROOT, file)}:${source.getLineAndCharacterOfPosition(node.getStart()).line + 1}`,
        text: head.text + spans.map(({ literal }, index) => `$${index + 1}${literal.text}`).join(''),
        parameters: spans.length,
        fields: fieldsOf(node, checker),
      };
    });
  });
}

/** Prepares a statement without running it, for which pg has no method. */
function columnsOf(client: pg.Client, text: string): Promise<string[]> {
  return new Promise((resolve, reject) => {
    let columns: string[] = [];
    client.query({
      submit(connection: pg.Connection) {
        connection.parse({ name: '', text, types: [] }, true);
        connection.describe({ type: 'S' }, true);
        connection.sync();
      },
      handleRowDescription: ({ fields }: pg.QueryResult) => (columns = fields.map(({ name }) => name)),
      handleReadyForQuery: () => resolve(columns),
      handleError: reject,
    });
  });
}

const HAS_PLAN = /^\s*(SELECT|INSERT|UPDATE|DELETE|WITH)\b/i;

async function faultOf(client: pg.Client, { text, parameters, fields }: Statement): Promise<string | undefined> {
  try {
    const columns = await columnsOf(client, text);
    // Only planning finds an ON CONFLICT that no unique index backs.
    if (HAS_PLAN.test(text)) await client.query(`EXPLAIN ${text}`, Array<null>(parameters).fill(null));
    const missing = fields.filter((field) => !columns.includes(field));
    return missing.length > 0 ? `its row type has ${missing.join(', ')}, which it does not return` : undefined;
  } catch (error) {
    if (error instanceof pg.DatabaseError) return error.message;
    throw error;
  }
}

/** One line for each statement that does not fit the database's schema or its own row type. */
export async function findFaults(url: string, statements: Statement[]): Promise<string[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    const faults = [];
    for (const statement of statements) {
      const fault = await faultOf(client, statement);
      if (fault) faults.push(`${statement.place}: ${fault}`);
    }
    return faults;
  } finally {
    await client.end();
  }
}
