const SCOPES = [
  ...['chat:write', 'reactions:write', 'files:read', 'files:write', 'users:read', 'app_mentions:read', 'im:write'],
  ...['channels', 'groups', 'im'].flatMap((kind) => [`${kind}:history`, `${kind}:read`]),
];

/** With a server's address it uses the Events API, and otherwise Socket Mode. */
export function manifest(name: string, server?: string) {
  const request_url = server && `${server.replace(/\/+$/, '')}/webhooks/slack`;
  return {
    display_information: { name, description: 'One always-on colleague for the team' },
    features: {
      bot_user: { display_name: name, always_online: true },
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
    },
    oauth_config: { scopes: { bot: SCOPES } },
    settings: {
      socket_mode_enabled: !server,
      event_subscriptions: {
        request_url,
        bot_events: ['app_mention', 'message.channels', 'message.groups', 'message.im'],
      },
      interactivity: { is_enabled: true, request_url },
    },
  };
}

export function creationLink(name: string, server?: string): string {
  return `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(manifest(name, server)))}`;
}
