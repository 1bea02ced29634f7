// The part of "kreach.history-stats/1" that the page reads.

interface Share {
  name: string;
  count: number;
  percent: number;
}

interface HistoryStats {
  bugs: number;
  fixed: number;
  with_patches: number;
  versions: number;
  revisions: number;
  revisions_after_review: number;
  quarters: { quarter: string; versions: number; replies_per_version: number }[];
  reasons: Share[];
  locality: Share[];
  patterns: Share[];
}
