import { Compass } from 'lucide-react';
import { Link, Redirect } from 'wouter';
import { Page } from '../components/page';
import { Empty, Loaded } from '../components/states';
import { Images, isId } from '../components/text';
import { useRead } from '../data/queries';
import type { Place } from '../data/types';

export function NotFound() {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no such page">
        <Link href="/" className="button">
          See what needs you
        </Link>
      </Empty>
    </Page>
  );
}

/** For the ids that have no page of their own, such as a Job's. */
export function GoTo({ id }: { id: string }) {
  const isImage = isId(id) && id.startsWith('img_');
  const place = useRead<Place>(`/places/${encodeURIComponent(id)}`, [], {
    enabled: !isImage,
  });
  return (
    <Page title={id}>
      {isImage ? (
        <Images ids={[id]} />
      ) : (
        <Loaded query={place}>
          {({ ticket, thread }) => (
            <Redirect
              replace
              to={`${ticket ? `/tickets/${ticket}` : `/threads/${thread}`}?at=${id.replace(/^apr_/, 'job_')}`}
            />
          )}
        </Loaded>
      )}
    </Page>
  );
}
