// What Python sends to the viewer; `view.py` and `view_data.py` build it.

import type { Progress } from "./dom.js";

export interface CallOptions {
  onProgress?: (progress: Progress) => void;
  /** Aborting stops the work at its next report of progress. */
  signal?: AbortSignal;
  file?: File;
}

/** Runs one of Python's services. It rejects with a message fit to show. */
// biome-ignore lint/suspicious/noExplicitAny: each service has a reply of its own.
export type Call = (name: string, data: object, options?: CallOptions) => Promise<any>;
