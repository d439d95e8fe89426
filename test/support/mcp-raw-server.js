// An MCP server on stdio that lists whatever tools its argument holds, two a page. No SDK would let it list malformed
// ones. Each call answers with the arguments that arrived.
import { createInterface } from 'node:readline';

const tools = JSON.parse(process.argv[2]);
const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'raw', version: '1' },
  }),
  'tools/list': ({ cursor = 0 }) => {
    const end = Number(cursor) + 2;
    return { tools: tools.slice(end - 2, end), nextCursor: end < tools.length ? String(end) : undefined };
  },
  'tools/call': (params) => ({ content: [{ type: 'text', text: JSON.stringify(params.arguments) }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params = {} } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: METHODS[method](params) }));
}
