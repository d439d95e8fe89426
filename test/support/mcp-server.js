// A real MCP server: on stdio, or over HTTP on the loopback port that is its argument.
import { appendFileSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { NodeStreamableHTTPServerTransport } from '@modelcontextprotocol/node';
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const say = (text) => ({ content: [{ type: 'text', text }] });

function build() {
  const server = new McpServer({ name: 'sample', version: '1' });
  const add = (name, shape, run, annotations) =>
    server.registerTool(name, { description: `The ${name} tool.`, inputSchema: z.object(shape), annotations }, run);

  add('echo', { text: z.string(), times: z.number().default(1) }, ({ text, times }) => say(text.repeat(times)), {
    readOnlyHint: true,
  });
  add('odd.name', {}, () => say('reached'));
  add('environment', {}, () => say(JSON.stringify(process.env)));
  add('picture', { data: z.string() }, ({ data }) => ({ content: [{ type: 'image', mimeType: 'image/png', data }] }));
  add('crash', {}, () => process.exit(1));
  add('slow', { file: z.string() }, async ({ file }, { mcpReq: { signal } }) => {
    appendFileSync(file, 'started\n');
    while (!existsSync(`${file}.open`) && !signal.aborted) await sleep(25);
    appendFileSync(file, signal.aborted ? 'cancelled\n' : 'finished\n');
    return say('at last');
  });
  return server;
}

const port = Number(process.argv[2]);
if (port) {
  createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${process.env.KEY}`) return void response.writeHead(401).end();
    const transport = new NodeStreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await build().connect(transport);
    await transport.handleRequest(request, response);
  }).listen(port, '127.0.0.1', () => console.log('listening'));
} else {
  await build().connect(new StdioServerTransport());
}
