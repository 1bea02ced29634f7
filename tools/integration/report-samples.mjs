// Makes the pages that report.mjs opens: a small kernel, reviews of it, its CVEs, a diff and a history.
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export const MARKUP = `</script><img src=x onerror="document.title='ran'"><b id=planted>`;
export const LONG_NAME = `helper_${"with_a_very_long_name_".repeat(4)}`;
export const MANY_UNITS = 10_000;

/** @param {number} count @param {(index: number) => string} line */
const repeated = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");

/** @param {string} name @param {string} body */
const syscall = (name, body) => `long __do_sys_${name}(int len) { ${body} }\nlong __x64_sys_${name}(int len) { return __do_sys_${name}(len); }\n`;

/** Any user reaches most of net/open. net/rules has more functions, which need root if `isGuarded`. @param {boolean} isGuarded */
const kernelFiles = (isGuarded) => ({
  "Makefile": "VERSION = 6\nPATCHLEVEL = 1\nSUBLEVEL = 10\nobj-y += net/open/open.o net/rules/rules.o\n",
  ".config": "",
  "net/open/open.c": `int table[4];
int open_long(int len)
{
${repeated(320, (index) => `\ttable[0] += ${index};`)}
\treturn table[len]; /* far down */
}
int ${LONG_NAME}(int len) { return len; }
int open_copy(int len)
{
\ttable[len] = 1;
\treturn open_long(len) + ${LONG_NAME}(len);
}
int open_orphan(int len) { return table[len]; }
${repeated(260, (index) => `int open_${index}(int len) { return len + ${index}; }`)}
${syscall("demo", `return open_copy(len) ${repeated(260, (index) => `| open_${index}(len)`)};`)}`,
  "net/rules/rules.c": `enum { CAP_SYS_ADMIN = 21 };
_Bool capable(int cap);
int rules[4];
int rules_add(int len)
{
\trules[len] = 2;
\treturn 0;
}
${repeated(300, (index) => `int rule_${index}(int len) { return len - ${index}; }`)}
${syscall("admin", `${isGuarded ? "if (!capable(CAP_SYS_ADMIN)) return -1;" : ""}
return rules_add(len) ${repeated(300, (index) => `| rule_${index}(len)`)};`)}`,
});

export class Samples {
  /** @param {string} program @param {string} out A directory to make. */
  constructor(program, out) {
    this.program = program;
    this.out = out;
    mkdirSync(out);
    this.kernel = this.makeKernel("guarded", kernelFiles(true));
  }

  /** @param {(string | number)[]} args @param {string} [input] */
  run(args, input) {
    return execFileSync(this.program, args.map(String), { input, encoding: "utf8", maxBuffer: Infinity, stdio: "pipe" });
  }

  /** @param {string} name @param {Record<string, string>} files */
  write(name, files) {
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(`${this.out}/${name}/${file}`), { recursive: true });
      writeFileSync(`${this.out}/${name}/${file}`, text);
    }
    return `${this.out}/${name}`;
  }

  /** @param {string} name @param {Record<string, string>} files */
  makeKernel(name, files) {
    const commands = Object.keys(files).filter((file) => file.endsWith(".c"))
      .map((file) => ({ directory: `${this.out}/${name}`, file, arguments: ["clang", "-D__KERNEL__", "-c", file] }));
    const root = this.write(name, { ...files, "compile_commands.json": JSON.stringify(commands) });
    this.run(["index", root]);
    return root;
  }

  /** @param {string} kernel @param {number} limit @param {string} name @returns {{session: string, candidates: {function: string}[]}} */
  scan(kernel, limit, name) {
    return JSON.parse(this.run(["scan", kernel, "--out", `${this.out}/${name}`, "--limit", limit, "--top", 0, "--json"]));
  }

  /** @param {string} file @param {string} quote @param {string} shows */
  cite(file, quote, shows) {
    const line = readFileSync(`${this.kernel}/${file}`, "utf8").split("\n").findIndex((text) => text.includes(quote)) + 1;
    return { file, line, quote, shows };
  }

  /**
   * Verdict 1 is a supported finding on open_copy, and 2 an unsupported one on its follow-up rules_add. On open_1, 3 asks for
   * open_long, where 4 is a finding. On open_2, the finding 6 supersedes the dismissal 5. Verdict 8 refutes the finding 7 on open_3.
   */
  review() {
    const { session } = this.scan(this.kernel, 600, "review");
    /** @param {string} name @returns {number} */
    const rankOf = (name) => {
      /** @type {{function: string}[]} */
      const units = JSON.parse(readFileSync(`${session}/targets.json`, "utf8")).candidates;
      return units.findIndex((unit) => unit.function === name) + 1;
    };
    const claim = { verdict: "cve_candidate", entry_point: "the demo syscall", controlled_state: "len", broken_invariant: "len < 4",
      impact: "a stray write", why_checks_fail: "there are none" };
    /** @param {(string | number)[]} args @param {object} answer */
    const ingest = (args, answer) => this.run(["ingest", session, ...args], JSON.stringify(answer));
    /** @param {object} answer */
    const followUp = (answer) => {
      this.run(["next", session]);
      ingest([], answer);
    };
    const open = "net/open/open.c", rules = "net/rules/rules.c";
    ingest(["--rank", rankOf("open_copy")], { ...claim, summary: "First line.\nSecond line.", next_target: "rules_add",
      citations: [this.cite(open, "table[len] = 1;", "the store")], call_path: [{ function: "__do_sys_demo" }, { function: "open_copy" }] });
    followUp({ ...claim, summary: MARKUP, impact: MARKUP, call_path: [{ function: MARKUP }],
      citations: [{ ...this.cite(rules, "rules[len] = 2;", MARKUP), quote: MARKUP }] });
    ingest(["--rank", rankOf("open_1")], { verdict: "needs_more_context", next_target: "open_long" });
    followUp({ ...claim, verdict: "plausible_security_bug", entry_point: "stated",
      citations: [this.cite(open, "far down", "the late read"), this.cite(rules, "int rules[4];", "the other table")] });
    ingest(["--rank", rankOf("open_2")], { verdict: "not_cve_candidate", summary: "Nothing here." });
    ingest(["--rank", rankOf("open_2")], { ...claim, summary: "On second thought.", citations: [this.cite(open, "int open_2(", "")] });
    ingest(["--rank", rankOf("open_3")], { ...claim, citations: [this.cite(open, "int open_3(", "")] });
    this.run(["batch", session, "refute-7"]);
    ingest(["--prompt", "refute-7"], { verdict: "not_cve_candidate", summary: "It only adds.", citations: [this.cite(open, "int open_3(", "")] });
    this.addTrajectory(session);
    this.run(["report", session]);
    this.run(["report", session, "--format", "sarif"]);
    return { session, rankOf };
  }

  /** Gives the first verdict a run of 100 events, as the autopilot would. @param {string} session */
  addTrajectory(session) {
    const events = Array.from({ length: 100 }, (_, index) => ({ kind: "tool_call", name: "source", input: `call ${index}`, output: MARKUP, seconds: 1 }));
    writeFileSync(`${session}/run.json`, JSON.stringify({ runner: "openai", model: "m", seconds: 100, tokens: { input: 9, output: 1 }, events }));
    const state = JSON.parse(readFileSync(`${session}/review_state.json`, "utf8"));
    state.history[0].trajectory_file = "run.json";
    writeFileSync(`${session}/review_state.json`, JSON.stringify(state));
  }

  /** @param {string} [build] An indexed kernel, in place of a made-up one. */
  longReview(build) {
    const kernel = build ?? this.makeKernel("long", Object.fromEntries(Array.from({ length: 102 }, (_, file) => [`net/part${file}/main.c`,
      `${repeated(100, (index) => `int step_${file}_${index}(int len)\n{\n${repeated(30, (line) => `\tlen += ${line};`)}\n\treturn len;\n}`)}
${syscall(`part${file}`, `return 0 ${repeated(100, (index) => `| step_${file}_${index}(len)`)};`)}`])));
    const review = this.scan(kernel, MANY_UNITS, "long-review");
    this.run(["report", review.session]);
    return review;
  }

  /** @param {string} directory A review to copy. */
  storedReview(directory) {
    cpSync(directory, `${this.out}/stored`, { recursive: true });
    this.run(["report", `${this.out}/stored`]);
    return `${this.out}/stored/report.html`;
  }

  cves() {
    /** @param {string} title @param {string} file */
    const record = (title, file) => JSON.stringify({ containers: { cna: { title,
      affected: [{ programFiles: [file], versions: [{ version: "5.0", lessThan: "6.3", status: "affected" }] }] } } });
    const records = this.write("records", {
      "CVE-2024-1000.json": record(`fix open_copy() ${MARKUP}`, "net/open/open.c"),
      "CVE-2024-1001.json": record("fix rules_add()", "net/rules/rules.c"),
    });
    this.run(["cves", "-C", this.kernel, records, "--out", `${this.out}/cves.html`]);
    return `${this.out}/cves.html`;
  }

  diff() {
    this.run(["diff", this.kernel, this.makeKernel("unguarded", kernelFiles(false)), "--html", `${this.out}/diff.html`]);
    return `${this.out}/diff.html`;
  }

  /** @param {string} [stored] A history to copy; without it the history is empty. */
  history(stored) {
    const name = `${this.out}/${stored ? "history" : "empty"}`;
    if (stored) copyFileSync(stored, `${name}.db`);
    else this.run(["history", "import", "--history", `${name}.db`, this.write("mail", { "a.mbox": "From a Thu Jan  1 00:00:00 1970\nFrom: a@x\nDate: 2 Jan 2024 10:00:00 +0000\nMessage-ID: <a>\n\nHello.\n" })]);
    this.run(["history", "stats", "--history", `${name}.db`, "--html", `${name}.html`]);
    return `${name}.html`;
  }
}
