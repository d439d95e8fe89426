import { Stethoscope } from 'lucide-react';
import { Action } from '../../components/action';
import { Composer } from '../../components/composer';
import { Conversation, useConversation } from '../../components/conversation';
import { When } from '../../components/format';
import { Empty, Loaded } from '../../components/states';
import { request } from '../../data/client';
import { useRead } from '../../data/queries';
import type { ChatMessage, Watchdog } from '../../data/types';

const useWatchdog = () => useRead<Watchdog>('/watchdog', ['system', 'messages']);

const ask = (text: string, id?: string) => request('POST', '/watchdog/messages', { text, id });

export function Patrol() {
  const { data } = useWatchdog();
  if (!data) return null;
  return data.patrolledAt ? (
    <>
      The Watchdog last patrolled <When at={data.patrolledAt} />.
    </>
  ) : (
    'The Watchdog has not patrolled yet.'
  );
}

const introduction = (
  <Empty icon={Stethoscope} title="Ask the Watchdog">
    <p>
      “Why did that Ticket fail?” “Why did you ignore Ada’s message?” It can also change prompts, rules and policies,
      and shows you the diff first.
    </p>
  </Empty>
);

function Exchange({ thread }: { thread: string }) {
  const conversation = useConversation(thread);
  /** By its id, so that the button makes the change above it and no other. */
  function offer({ id, from, text }: ChatMessage) {
    const change = from === 'agent' && id === conversation.data?.[0]?.id && /^chg_\w+(?= would change)/.exec(text)?.[0];
    return (
      change && (
        <div>
          <Action kind="primary" act={() => ask(`apply ${change}`)}>
            Apply
          </Action>
        </div>
      )
    );
  }
  return <Conversation query={conversation} speaker="Watchdog" empty={introduction} actions={offer} />;
}

export function WatchdogChat() {
  return (
    <Loaded query={useWatchdog()}>
      {({ thread }) => (
        <>
          {thread ? <Exchange thread={thread} /> : introduction}
          <div className="dock">
            <Composer
              label="Question for the Watchdog"
              placeholder="Ask why, or for a change…"
              draft="watchdog"
              autoFocus
              send={ask}
            />
          </div>
        </>
      )}
    </Loaded>
  );
}
