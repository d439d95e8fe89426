/** The Agent Card, in the JSON form of A2A 1.0. Anyone can read it, so it holds nothing of the team's but the name. */

const MEDIA_TYPES = ['text/plain', 'application/json', 'application/octet-stream'];

export const agentCard = (name: string, url: string) => ({
  name,
  description: "A team's always-on colleague. It answers questions, and does tasks in the team's workspaces.",
  version: '1.0.0',
  supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  capabilities: { streaming: true, pushNotifications: false },
  securitySchemes: {
    peer: { httpAuthSecurityScheme: { scheme: 'Bearer', description: "A peer's token, which the team makes." } },
  },
  securityRequirements: [{ schemes: { peer: { list: [] } } }],
  defaultInputModes: MEDIA_TYPES,
  defaultOutputModes: MEDIA_TYPES,
  skills: [
    {
      id: 'answer',
      name: 'Answer a question',
      description: 'Answers from what the team has published to the peer that asks.',
      tags: ['questions'],
    },
    {
      id: 'work',
      name: 'Do a task',
      description: 'Investigates, changes code and runs commands, for a peer that the team allows to start work.',
      tags: ['code', 'shell', 'files'],
    },
  ],
});
