/** Every request and every message reads the settings. Under load, one read can serve many without being out of date. */
export interface SharedRead<T> {
  get(read: () => Promise<T>): Promise<T>;
  /** Call this before writing the value that is shared. */
  end(): void;
}

/** Callers that come during a read share the next one, so each still sees all that was committed before it asked. */
export function sharedWhileWaiting<T>(): SharedRead<T> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | undefined;
  return {
    get(read) {
      const begin = () => {
        next = undefined;
        return read();
      };
      return (next ??= last = last.then(begin, begin));
    },
    end() {},
  };
}

/** Shares one read for as long as the write lock is held. A write ends the sharing for good, because it may yet be undone. */
export function sharedUnderLock<T>(): SharedRead<T> {
  let known: T | undefined;
  let written = false;
  return {
    get: async (read) => (written ? read() : (known ??= await read())),
    end: () => void (written = true),
  };
}
