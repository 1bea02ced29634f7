// A "kreach.diff/1", and what was asked.

interface Change {
  change: string;
  /** Only an entry point has these three. */
  kind?: string;
  name?: string;
  detail?: string;
  function: string;
  file: string;
  /** Null in a build that does not have it. */
  before: Access | null;
  after: Access | null;
}

interface Comparison {
  question: { before: string; after: string; as: string; in: string[] };
  answer: { widened: boolean; entries: Change[]; functions: Change[] };
}
