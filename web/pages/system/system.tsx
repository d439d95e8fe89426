import { OwnersOnly } from '../../components/owners-only';
import { Page, Tabs } from '../../components/page';
import { useSession } from '../../data/queries';
import { Incidents, OneIncident } from './incidents';
import { Overview } from './overview';
import { WatchdogChat } from './watchdog';

export function System({ tab, id }: { tab?: string; id?: string }) {
  const { role } = useSession();
  const owners = tab === 'incidents' || tab === 'watchdog';
  const tabs = [
    { title: 'Overview', href: '/system', current: !owners },
    { title: 'Incidents', href: '/system/incidents', current: tab === 'incidents' },
    { title: 'Watchdog', href: '/system/watchdog', current: tab === 'watchdog' },
  ];
  return (
    <Page
      title="System"
      layout={tab === 'watchdog' ? 'fixed' : owners ? 'column' : 'wide'}
      toolbar={role === 'owner' && <Tabs label="Parts of the system" tabs={tabs} />}
    >
      {owners ? (
        <OwnersOnly>{tab === 'watchdog' ? <WatchdogChat /> : id ? <OneIncident id={id} /> : <Incidents />}</OwnersOnly>
      ) : (
        <Overview />
      )}
    </Page>
  );
}
