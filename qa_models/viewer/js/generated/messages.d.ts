// Written by `python -m qa_models.viewer.declarations`; do not edit.
export interface Abilities {
  edit: Array<string>;
  verdict: Array<string>;
  gradients: boolean;
  steer: boolean;
  heads: [number, number] | null;
  abstain: boolean;
  longest_answer: number;
  directions: Array<string>;
  prompt: string | null;
  squares: Array<string>;
  answer: boolean;
}
export interface Arithmetic {
  window: [number, number];
  vectors: Record<string, Record<string, Matrix>>;
  workings: Record<string, Array<WorkingData>>;
  edited: Array<string>;
  next_pieces: Array<NextPieces>;
}
export interface AskOptions {
  top_k: number;
  distinct: boolean;
  max_answer_tokens: number | null;
  no_answer_threshold: number | null;
  layer: number | null;
  head: number | null;
  heads: Array<[number, number]> | null;
  prompt: string | null;
}
export interface Bar {
  trait: string;
  group: string;
  model: string;
  scored: boolean;
}
export interface Check {
  finding: "can't tell" | "disputed" | "not said" | "supported";
  remark: string;
  checker: string;
  credit: string;
  claims: Array<Claim>;
  instead: string | null;
  is_second_opinion: boolean;
  missing: boolean;
}
export interface Checked {
  checks: Array<Check | null>;
  view: View | null;
  arriving: [string, number] | null;
  offer: string | null;
}
export interface Claim {
  text: string;
  finding: "can't tell" | "disputed" | "not said" | "supported";
  evidence: Array<Evidence>;
}
export interface Column {
  label: string;
  model: string;
  edits: Array<Record<string, any>>;
  is_checked: boolean;
}
export interface Comparison {
  agreement: string;
  groups: Array<Group>;
  likeness: Array<Likeness>;
  passages: Array<number>;
  left_out: Array<string>;
}
export interface DatasetChoice {
  search: string;
  bar: Bar | null;
  right: string;
  wrong: string;
  source: "dev" | "examples" | "file";
  models: Array<string> | null;
  edit: string;
  check: boolean;
  metric: "exact_match" | "f1";
  baseline: string;
  page: number;
  row: number | null;
}
export interface Document {
  text: string;
  name: string;
  pages: Array<number>;
}
export interface DocumentAnswer {
  document: string;
  answer: string | null;
  remark: string;
  page: number | null;
  is_checked: boolean;
}
export interface DocumentAnswers {
  finding: "agree" | "can't tell" | "disagree" | "none" | "one";
  summary: string;
  answers: Array<DocumentAnswer>;
}
export interface Download {
  name: string;
  content: string;
}
export interface Evidence {
  finding: "can't tell" | "disputed" | "not said" | "supported";
  document: string | null;
  quotes: Array<Quote>;
  says: string | null;
}
export interface ExamplePage {
  name: string;
  columns: Array<Column>;
  number: number;
  pages: number;
  matches: number;
  rows: Array<ListedExample> | null;
}
export interface ExampleRow {
  id: string;
  question: string;
  type: string;
  gold: Array<string> | null;
  models: Record<string, MarkedAnswer>;
}
export interface Expected {
  text: string | null;
  start: number;
  note: string;
  others: Array<string>;
}
export interface FileLayout {
  key: string;
  name: string;
  naming: Naming;
  columns: Array<string>;
  roles: Record<string, string>;
  header_row: number | null;
  first_rows: Array<string>;
  description: string;
  cause: string;
}
export interface Finding {
  kind: "distract" | "order" | "reduce" | "rival";
  summary: string;
  steps: Array<[string, string, number]>;
  question: string | null;
  appended: string | null;
  edit: Record<string, any> | null;
  summaries: Array<string>;
  positions: Array<number>;
  order: Array<number>;
  places: Array<Array<[order: Array<number>, probability: number, answer: string]>>;
  moved: string;
}
export interface Frame {
  step: number;
  questions_seen: number;
  stage: number;
  examples: Array<View>;
}
export interface Group {
  panes: Array<number>;
  text: string | null;
  remark: string;
  is_changed: boolean;
}
export interface HeadEffect {
  effect: number;
}
export interface HeadGrid {
  share: Record<string, Array<Array<number>>>;
  effect: Record<string, Array<Array<number>>>;
  span: string;
}
export interface HeadHabits {
  layer: number;
  head: number;
  names: Array<string>;
  words: string;
  shares: Array<number | null>;
  even: Array<number | null>;
}
export interface Heatmap {
  when: Record<string, string>;
  pane: number;
  map: string;
  subtracted: [number, string] | null;
  strips: Array<Strip>;
  kind: string;
  label: string;
  title: string;
  how_to_read: string;
  remark: string;
  place: "above" | "below";
  along: number;
  across: number | Array<string>;
  values: string;
  quantity: "difference" | "part of peak" | "r" | "score" | "similarity" | "weight";
  palette: "above" | "below" | "diverging" | "strips";
  scale: [number, number];
  is_compared: boolean;
}
export interface Lesson {
  name: string;
  title: string;
  steps: Array<Step>;
  notices: Array<string>;
}
export interface Likeness {
  subject: string;
  summary: string;
  panes: Array<number>;
  values: Array<Array<number | null>>;
}
export interface ListedExample {
  row: number;
  example: ExampleRow;
  passage: string;
  documents: Array<Document>;
  expected: Expected | null;
}
export interface MapData {
  name: string;
  title: string;
  direction: string;
  description: string;
  equation: string;
  caveat: string;
  used_by_model: boolean;
  pooled: boolean;
  partial: boolean;
  layer: number | null;
  head: number | null;
  looker: string;
  looked_at: string;
  along: string;
  kind: string;
  place: "above" | "below";
  locked_because: string | null;
  share: string | null;
  has_scores: boolean;
  has_heads: boolean;
}
export interface Mark {
  when: Record<string, string>;
  text: number;
  first: number;
  last: number;
  kind: "added" | "answer" | "bar" | "expected" | "guess" | "masked";
  colour: string;
  is_followed: boolean;
}
export interface MarkedAnswer {
  answer: string;
  probability: number | null;
  exact_match: number | null;
  f1: number | null;
  kind: string | null;
  finding: string | null;
  remark: string | null;
}
export interface Matrix {
  values: string;
  width: number;
  size: number;
}
export interface Naming {
  columns: Record<string, string>;
  no_answer_text: string;
  header_row: number | null;
}
export interface Need {
  title: string;
  needed: boolean | null;
  reason: string;
  remark: string;
  before: TrialData;
  trials: Array<TrialData>;
  lead: string;
  outcomes: Array<string>;
}
export interface Needs {
  needs: Array<Need>;
  span: string;
}
export interface NextPieces {
  pieces: Array<string>;
  probabilities: Array<number>;
}
export interface Note {
  when: Record<string, string>;
  place: "above" | "below";
  kind: string;
  reason: string;
}
export interface OptionBox {
  name: string;
  label: string;
  unit: string;
  kind: string;
  least: number | null;
  most: number | null;
}
export interface Overview {
  report: Record<string, any> | null;
  columns: Array<Column>;
  pending: Array<Column>;
  edits: Array<string>;
  can_check: boolean;
  has_text: boolean;
  problems: Array<string>;
  problem_count: number;
}
export interface PaneData {
  name: string;
  label: string;
  model_label: string;
  colour: string;
  reading: ReadingData;
  before: ReadingData | null;
  effect_of_edits: string;
  expected: SpanData | null;
  is_expected: boolean;
  milliseconds: number | null;
  can: Abilities | null;
  check: Check | null;
  unsaid: string | null;
}
export interface Picture {
  texts: Array<Text>;
  options: Record<string, Array<string>>;
  heatmaps: Array<Heatmap>;
  marks: Array<Mark>;
  notes: Array<Note>;
  comparison: Comparison | null;
}
export interface PiecesData {
  labels: Array<string>;
  spaced: Array<boolean>;
  parts: Array<string>;
  positions: Array<number>;
  words: Array<[number, string]>;
}
export interface Quote {
  sentence: number;
  text: string;
  page: number | null;
}
export interface ReadingData {
  model: string;
  texts: Array<number>;
  abstained: boolean;
  no_answer_probability: number | null;
  candidates: Array<SpanData>;
  explained: SpanData;
  unknown: Record<string, Array<number>>;
  start: string | null;
  end: string | null;
  maps: Array<MapData>;
  outputs: Record<string, Array<Record<string, any>>>;
  layers: Array<[name: string, description: string, maps: Array<string>]>;
  notices: Array<string>;
  edits: Array<string>;
  prompt: string | null;
}
export interface Replay {
  run: Run;
  frames: Array<Frame>;
}
export interface Rule {
  tabs: Array<"compare" | "dataset" | "read" | "training">;
  tool: string | null;
  by_model: boolean;
  cleared_by: Array<string>;
  sent: "always" | "for the view" | null;
  is_step: boolean;
}
export interface Run {
  name: string;
  first: number;
  stages: Array<Record<string, any>>;
  stretches: Array<Stretch>;
}
export interface Services {
  arithmetic: { fields: {only?: [string, number] | null}; reply: Arithmetic };
  challenge: { fields: {kind: "distract" | "order" | "reduce" | "rival"; map?: string; sentence?: string | null}; reply: Finding };
  check: { fields: {download?: boolean}; reply: Checked };
  dataset_fetch: { fields: {}; reply: boolean };
  dataset_open: { fields: {naming: Naming; file?: [name: string, content: string] | null; key?: string}; reply: FileLayout };
  dataset_overview: { fields: {choice: DatasetChoice; key?: string}; reply: Overview | null };
  dataset_page: { fields: {choice: DatasetChoice; key?: string}; reply: ExamplePage };
  dataset_run: { fields: {choice: DatasetChoice; key?: string; label: string}; reply: string };
  dataset_save: { fields: {choice: DatasetChoice; key?: string; label?: string}; reply: Download };
  document_answers: { fields: {}; reply: DocumentAnswers };
  export: { fields: {kind: string}; reply: Download };
  head_effect: { fields: {direction: string}; reply: HeadEffect };
  heads: { fields: {}; reply: HeadGrid };
  lesson_step: { fields: {}; reply: StepText };
  needs: { fields: {}; reply: Needs };
  source_heads: { fields: {}; reply: SourceHeads };
  sources: { fields: {}; reply: SourceList };
  square_head: { fields: {name: string; around: number; layer: number; head: number | null}; reply: SquareHead };
  square_overview: { fields: {name: string; around: number}; reply: SquareOverview };
  take_finding: { fields: {}; reply: State };
  training_curves: { fields: {runs: Array<string>; inherited: boolean}; reply: Array<Run> };
  training_replay: { fields: {run: string; inherited: boolean}; reply: Replay };
  training_written: { fields: {runs: Array<string>}; reply: Record<string, string> };
  verify: { fields: {}; reply: Verdicts };
  view: { fields: {}; reply: View };
}
export interface SourceHeads {
  heads: Array<[number, number]>;
}
export interface SourceList {
  finding: "can't tell" | "declined" | "memory" | "one" | "own words" | "repeated" | "several" | "unlikely";
  summary: string;
  parts: Array<string>;
  cited: Array<Array<number>>;
  sentences: Array<SourceRow>;
  documents: Array<SourceRow>;
  map: string | null;
  notices: Array<string>;
}
export interface SourceRow {
  text: string;
  document: string | null;
  first: number;
  last: number;
  attention: number | null;
  effects: Array<[number | null, string]>;
}
export interface SpanData {
  text: string;
  start: number | null;
  end: number | null;
  probability: number;
  first: number;
  last: number;
  document: string | null;
  page: number | null;
}
export interface SquareChoice {
  name: string;
  layer: number | null;
  head: number | null;
  shows: "by value" | "rollout" | "weights";
  words: boolean;
  without_sinks: boolean;
  lines: boolean;
  habit: string;
  only_habit: boolean;
  centre: number;
  cell: [number, number] | null;
}
export interface SquareHead {
  weights: string;
  log_sums: string | null;
  queries: string | null;
  keys: string | null;
  scaling: number;
  softcap: number | null;
  bias: string | null;
  edit: string | null;
  value_sizes: string | null;
  group: [number, number] | null;
}
export interface SquareOverview {
  name: string;
  titles: Record<string, string>;
  rows: PiecesData;
  columns: PiecesData;
  is_self: boolean;
  length: number;
  sinks: Array<number>;
  habits: Record<string, string>;
  heads: Array<HeadHabits>;
  thumbnails: string;
  thumbnail_size: [number, number];
  blocks: Array<string>;
  edits: Array<string>;
}
export interface State {
  tab: "compare" | "dataset" | "read" | "training";
  maps: Record<string, [string | null, string | null]>;
  version: "after" | "before" | "change";
  scores: boolean;
  pair: [string, string] | null;
  opened: Record<string, boolean>;
  own_scales: boolean;
  contrast: number;
  centre: number | null;
  round: number | null;
  answer: [number, number] | string | null;
  passage: string;
  documents: Array<Document>;
  switched_off: Array<[number, Document]>;
  open_document: number;
  question: string;
  expected: Expected | null;
  model: string;
  options: AskOptions;
  heads: Record<string, [number | null, number | null]>;
  head_sets: Record<string, Array<[number, number]>>;
  prompts: Record<string, string>;
  edits: Array<Record<string, any>>;
  head_direction: string | null;
  square: SquareChoice | null;
  challenge: Finding | null;
  verified: boolean;
  trial_edits: number;
  compared: Array<string>;
  second_question: string;
  second_passage: string;
  second_document: string;
  tool: string | null;
  stage: string;
  worked_map: string;
  worked_row: number | null;
  lesson: [string, number] | null;
  dataset: DatasetChoice;
  training: TrainingChoice;
}
export interface Step {
  title: string;
  html: string;
  state: State;
  line: number;
}
export interface StepText {
  text: string;
}
export interface Stretch {
  data: Record<string, any>;
  points: Array<Record<string, any>>;
}
export interface Strip {
  pane: number;
  colour: string;
  first: number;
  last: number;
}
export interface TermData {
  name: string;
  formula: string;
  meaning: string;
  numbers: Matrix;
}
export interface Text {
  side: string;
  text: string;
  words: Array<string>;
  gaps: Array<string>;
  documents: Array<[number, string]>;
}
export interface TrainingChoice {
  run: string;
  example: number;
  frame: number | null;
  curves: Array<string> | null;
  inherited: boolean;
  logarithmic: boolean;
}
export interface TrialData {
  name: string;
  edits: Array<Record<string, any>>;
  probability: number;
  no_answer_probability: number | null;
  abstains: boolean;
}
export interface VerdictData {
  side: string;
  points: boolean | null;
  reason: string;
  details: Array<string>;
  attention: string;
}
export interface Verdicts {
  needs: Array<Need>;
  span: string;
  verdicts: Array<VerdictData>;
  scores: Record<string, Record<string, string>>;
  first: number;
  last: number;
  notices: Array<string>;
}
export interface View {
  is_comparison: boolean;
  picture: Picture;
  panes: Array<PaneData>;
  expected: Expected | null;
  edits: Array<Record<string, any>>;
  refusal: string | null;
  awaits_check: boolean;
  document_answers: DocumentAnswers | null;
}
export interface WorkingData {
  rows: Array<number>;
  lookers: Array<string>;
  columns: Array<string>;
  tokens: Array<number | null> | null;
  terms: Array<TermData>;
  scores: Matrix;
  queries: Matrix | null;
  keys: Matrix | null;
  values: Matrix | null;
  symbols: Record<string, string>;
  query: string;
  key: string;
  value: string;
  result: string;
}
