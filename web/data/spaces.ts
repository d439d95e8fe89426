/** Which space the dashboard shows. A change of space loads the page anew, which leaves nothing of what was read. */
import { useEffect } from 'react';
import { useLocation } from 'wouter';
import type { ItemOf } from '../../domain/api/operation';
import type { SPACES } from '../../domain/api/spaces';
import { ApiError, enterSpace, request, withQuery } from './client';
import { queryClient, useRead } from './queries';
import type { List } from './types';

type Space = ItemOf<typeof SPACES.listSpaces>;

/** Each tab keeps its own choice, and a new one begins with the last that was made. */
const CHOICE = 'space';

const idIn = (path: string) => /\/([a-z]{3,4}_[a-z0-9]{12})(\/|$)/.exec(path)?.[1];
const isCalled = (wanted: string | null) => (space: Space) => space.name.toLowerCase() === wanted?.toLowerCase();

function remember(name: string): void {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(CHOICE, name);
}

export const forgetSpace = () => localStorage.removeItem(CHOICE);

async function holderOf(path: string): Promise<Space | undefined> {
  const holding = idIn(path);
  return holding ? (await request<List<Space>>('GET', withQuery('/spaces', { holding }))).items[0] : undefined;
}

/** Enters the space of what the address names, else the one that it asks for, else the one that was chosen last. */
export async function chooseSpace(asked: string | null): Promise<void> {
  const { items } = await request<List<Space>>('GET', '/spaces');
  if (items.length === 0) return;
  const wanted = [asked, sessionStorage.getItem(CHOICE), localStorage.getItem(CHOICE)];
  const chosen =
    (items.length > 1 ? await holderOf(location.pathname) : undefined) ??
    wanted.map((name) => items.find(isCalled(name))).find(Boolean) ??
    items.find(({ current }) => current)!;
  remember(chosen.name);
  enterSpace(chosen.name);
  // No page may take the top of the settings for its space's while the list is on its way.
  queryClient.setQueryData(['/spaces'], {
    items: items.map((each) => ({ ...each, current: each === chosen })),
    next: null,
  });
}

export function switchSpace(name: string): void {
  remember(name);
  // The page of a Ticket or the like would lead back to its own space.
  location.assign(idIn(location.pathname) ? '/' : location.pathname);
}

/** The spaces of whoever is signed in. There are none unless settings list some. */
export function useSpaces(): { spaces: Space[]; current?: Space } {
  const spaces = useRead<List<Space>>('/spaces', ['settings']).data?.items ?? [];
  return { spaces, current: spaces.find(({ current }) => current) };
}

/** Follows a link within the page to another space, and leaves a space that has been renamed or is no longer theirs. */
export function useRightSpace(): void {
  const [path] = useLocation();
  const holding = idIn(path);
  const all = useRead<List<Space>>('/spaces', ['settings']);
  const enabled = holding !== undefined && (all.data?.items.length ?? 0) > 1;
  const holder = useRead<List<Space>>(`/spaces?holding=${holding}`, [], { enabled }).data?.items[0];
  const isElsewhere =
    (enabled && holder?.current === false) || (all.error instanceof ApiError && all.error.status === 404);
  useEffect(() => {
    if (isElsewhere) location.reload();
  }, [isElsewhere]);
}
