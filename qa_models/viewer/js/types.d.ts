// What the viewer makes of Python's messages, and how its own parts fit together.

import type { Progress } from "./dom.js";
import type * as Sent from "./generated/messages.js";
import type { Pointer } from "./pointer.js";
import type { Store } from "./state.js";

export type Text = Sent.Text;
export type Span = Sent.SpanData;
export type Range = Pick<Span, "first" | "last">;
export type Mark = Range & Pick<Sent.Mark, "kind"> & { colour?: string; is_followed?: boolean };
export type Shadings = Record<string, Record<string, Float32Array | undefined>>;
type With<Base, Changes> = Omit<Base, keyof Changes> & Changes;

export interface CallOptions {
  onProgress?: (progress: Progress) => void;
  /** Aborting stops the work at its next report of progress. */
  signal?: AbortSignal;
  file?: File;
}

/** Runs one of Python's services. It rejects with a message fit to show. */
// biome-ignore lint/suspicious/noExplicitAny: each service has a reply of its own.
export type Call = (name: string, data: object, options?: CallOptions) => Promise<any>;

/** Replies from passes made beforehand, which stand in for Python in an offline lesson. */
export interface Recording {
  call: Call;
  holds(name: string, request: object): boolean;
}

export type AttentionMap = With<Sent.MapData, { rows: Float32Array[]; share?: Float32Array }>;
export type Reading = With<
  Sent.ReadingData,
  { texts: Record<string, Text>; start?: Float32Array; end?: Float32Array; maps: AttentionMap[] }
>;
export type Pane = With<Sent.PaneData, { reading: Reading; before: Reading | null }>;

/** All that it takes to draw a heatmap. */
export interface Cells extends Pick<Sent.Heatmap, "label" | "place" | "palette" | "scale"> {
  along: Text;
  across: Text | string[];
  rows: Float32Array[];
  describe(row: number, column: number): string;
  /** The reading and the map that it draws, unless it is made from several. */
  source?: { pane: Pane; reading: Reading; map: AttentionMap };
  colour?: string;
  /** Whose each row is, where they are of several models. */
  strips?: With<Sent.Strip, { pane: Pane }>[];
}

export type Heatmap = With<Sent.Heatmap, Cells>;
export type View = With<Sent.View, { panes: Pane[]; texts: Text[]; heatmaps: Heatmap[] }>;

/** Heatmaps over the words of `text` from `start` up to `stop`. */
export interface Panel {
  text: Text;
  /** The word that it opens on. */
  centre?: number;
  start: number;
  stop: number;
  heatmaps: Cells[];
  marks: Mark[];
}

/** What is pointed at: a word, or a cell and the words of its column and row. */
export interface Point {
  spots: { text: Text; position: number }[];
  cell?: { heatmap: Cells; row: number; column: number };
}

export interface Stored {
  // biome-ignore lint/suspicious/noExplicitAny: whatever was written.
  read(): any;
  write(value: unknown): void;
}

/** What every part of the viewer is given. */
export interface Context {
  /** It holds the viewer, and the host's boxes. */
  el: HTMLElement;
  store: Store;
  pointer: Pointer;
  /** Absent where there is no Python to ask, as in an exported file. */
  call?: Call;
  recording?: Recording;
  /** The address that restores a state, on a host that has one. Null if it would be too long. */
  link?(state: Sent.State): Promise<string | null>;
  /** Storage that outlasts a reload, on a host that has some. */
  kept?(name: string): Stored;
  /** Those that an exported file holds. */
  verdicts?: Sent.Verdicts | null;
  /** The replies that an exported file holds for the whole attention. */
  square?: Recording;
  /** New edits reach every head, whichever is in view. */
  reachesAll?: boolean;
  redraw(): void;
  /** Whether the view on show is that of the state, and no other is on its way. */
  isSettled(): boolean;
}

/** `side` goes beside the maps, and `main` above them. */
interface Part {
  side?: HTMLElement;
  main?: HTMLElement;
  dispose?(): void;
}

/** Shows one kind of a reading's `outputs`. It gets no reading where several share the screen. */
export interface Output extends Part {
  draw(state: Sent.State, reading: Reading | undefined): void;
}

/** `draw` is called at every change, also while the tool is closed. */
export interface Tool extends Part {
  name: string;
  /** Its place in the toolbar, the lowest first. */
  order: number;
  side: HTMLElement;
  /** Goes above everything else, at full width. */
  wide?: HTMLElement;
  /** Measures by which the texts can be shaded. */
  shadings?: Shadings;
  offered(view: View): boolean;
  draw(state: Sent.State, view: View, isOpen: boolean): void;
  /** Given by a tool that also works on a text that is read alone, which has no view. */
  drawAlone?(state: Sent.State, isOpen: boolean): void;
}
