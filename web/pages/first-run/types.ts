import type { AnswerOf } from '../../../domain/api/operation';
import type { SETUP } from '../../../domain/api/setup';

export type { FolderView, ModelChoice } from '../../../domain/settings/setup';
export type Setup = AnswerOf<typeof SETUP.getSetup>;

/** A local server may have to load its model first. */
export const MODEL_PATIENCE_MS = 180_000;
