// The part of "kreach.cves/1" that the page reads.

interface Cve extends Access {
  id: string;
  title: string;
  status: string;
  reason: string;
  cvss: { score: number; vector: string } | null;
  files: { path: string; state: string }[];
  functions: (Place & { name: string })[];
  located_by: string | null;
  reached_by: string | null;
  confidence: string | null;
  change: string | null;
}

interface CveAnswer {
  kreach: string;
  kernel_version: string;
  records_commit: string | null;
  caveats: string[];
  funnel: { count: number; label: string; remark: string }[];
  reached_by: { name: string; label: string; count: number }[];
  measures: { title: string; where: string; text: string; notes: string[]; closes: string[] }[];
  cves: Cve[];
}
