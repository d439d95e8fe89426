import { useRead } from '../../data/queries';
import type { List, Need } from '../../data/types';

export const useNeeds = () => useRead<List<Need>>('/needs', ['tickets', 'system', 'settings']);
