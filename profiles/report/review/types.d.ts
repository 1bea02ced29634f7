// The part of "kreach.report/1" that the page reads. lib/Report/Description.cpp writes it.

type NumberedLine = [number, string];

interface Gate extends Place {
  kind: string;
  detail: string;
}

interface Step extends Place {
  function: string;
  edge: string;
  text?: string;
}

interface Route {
  entry: { kind: string; name: string } | null;
  actor: string;
  privilege: string | null;
  setup: string;
  configs: string[];
  steps: Step[];
  gates: Gate[];
  inner_gates: Gate[];
  doubts: { function: string; reason: string }[];
}

interface Drift {
  state: string;
  line: number;
}

/** A function as it was reviewed, or a whole file. */
interface Code extends Access {
  function: string | null;
  path: string;
  area: string;
  line: number;
  end_line: number;
  signals: { name: string; file: string; line_no: number; rationale: string }[];
  route: Route | null;
  source: NumberedLine[];
  source_kept: boolean;
  abridged: boolean;
  tree: Drift;
}

interface Citation extends Place {
  text: string;
  shows: string;
  context: NumberedLine[];
}

interface Claim {
  kind: string;
  claim: string;
  result: string;
  detail: string;
}

interface Trajectory {
  runner: string;
  model: string;
  seconds: number;
  tokens: { input: number; output: number };
  events: { kind: string; name: string; input: string; output: string; seconds: number | null }[];
  /** They come before the last event. */
  events_left_out: number;
}

interface Verdict {
  id: number;
  verdict: string;
  notes: string;
  answer: Record<"entry_point" | "controlled_state" | "broken_invariant" | "why_checks_fail" | "impact" | "assumption", string>;
  target: string;
  follow_up: number;
  question: string;
  next_target: string;
  /** Absent if it is about its unit's code. */
  own_code?: Code;
  is_finding: boolean;
  support: string | null;
  lack: string;
  evidence: Claim[];
  places: Citation[];
  root_cause?: Place & { text: string };
  classification: { bucket: string; matches: string[] };
  /** Only a refutation has these two: the verdict that it was to break, and what came of it. */
  number?: number;
  outcome?: string;
  refutation: { id: number; outcome: string } | null;
  mark: { mark: string; notes: string } | null;
  stands: boolean;
  merged_into: number | null;
  merged: number[];
  superseded: boolean;
  outdated: boolean;
  trajectory: Trajectory | null;
  trajectory_file: string | null;
}

interface Unit extends Code {
  rank: number;
  /** It has only what the list shows. The rest is in the element `details-RANK`. */
  deferred?: boolean;
  entrypoint: string;
  score: number;
  score_parts: { name: string; value: number }[];
  reasons: string[];
  signal_names: string[];
  related: string[];
  external_signals: { source: string; summary: string; url: string }[];
  suspicion?: string;
  asked_line?: number;
  verdicts: Verdict[];
  set_aside: string | null;
}

interface Finding {
  made: Verdict;
  code: Code;
  unit: Unit;
}

interface Warning extends Place, Access {
  id: string;
  name: string;
  function: string;
  area: string;
  code: string;
  summary: string;
  confidence: string;
  precision: number;
  priority: number;
  chain: (Place & { function: string; note: string })[];
}

type SurfaceKind = "user" | "userns" | "root" | "not_local" | "network" | "peripheral" | "image" | "guest";
type Subsystem = { area: string } & Record<SurfaceKind, number>;

interface ReviewReport {
  kreach: string;
  session: string;
  kernel_version: string;
  git_head: string;
  profile: string;
  notice: string;
  caveats: string[];
  units: Unit[];
  surface: Subsystem[];
  warnings: { total: number; dismissed: number; shown: Warning[] } | null;
  progress: {
    /** `functions` and `lines` are 0 in a review that did not record them. */
    read: { attacker: string; functions_read: number; functions: number; lines_read: number; lines: number }[];
    sweeps: { title: string; functions: number; suspects: number[] | null }[];
    unit_count: number;
    tokens: number;
  };
}
