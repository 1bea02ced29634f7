"""Checks that consumers accept both VEX formats, and read in them what `kreach cves --json` says."""
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from cyclonedx.model.bom import Bom
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

PURL = "pkg:generic/linux/linux_kernel@6.1.10"
CPE = "cpe:2.3:o:linux:linux_kernel:6.1.10:*:*:*:*:*:*:*"
LINK = "urn:cdx:3e671687-395b-41f5-a30f-a58921a69b79/1#kernel"
STATES = {"affected": "exploitable", "fixed": "resolved", "not_affected": "not_affected", "under_investigation": "in_triage"}
STATUSES = {"not_built": "not_affected", "not_introduced": "not_affected", "unknown": "under_investigation"}


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    expect(done.returncode == 0, f"{command[0]} says {done.stderr}")
    return done.stdout


def expect(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"vex: failed: {what}")


def make_kernel(root: Path) -> None:
    """With a record of each status."""
    files = {
        "Makefile": "VERSION = 6\nPATCHLEVEL = 1\nSUBLEVEL = 10\nobj-y += main.o\nobj-$(CONFIG_OFF) += off.o\n",
        ".config": "",
        "main.c": "int spare(void) { return 0; }\nlong sys_demo(void) { return 1; }\n",
        "off.c": "",
        "compile_commands.json": json.dumps([{"directory": str(root), "file": "main.c", "command": "clang -D__KERNEL__ -c main.c"}]),
        "CVE-2024-2000.json": "damaged",
    }
    records = [("sys_demo", "main.c", "5.0", "6.3"), ("spare()", "main.c", "5.0", "6.3"), ("", "off.c", "5.0", "6.3")]
    records += [("", "gone.c", "5.0", "6.3"), ("", "main.c", "5.0", "6.0"), ("", "main.c", "6.2", "6.3")] * 2
    for number, (name, file, first, end) in enumerate(records, 1000):
        product = {"programFiles": [file], "versions": [{"version": first, "lessThan": end, "status": "affected"}]}
        score = {"cvssV3_1": {"baseScore": 7.8, "vectorString": "CVSS:3.1/AV:L/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H"}}
        container = {"title": f'fix "{name}" <é>', "affected": [product], "metrics": [score]}
        files[f"CVE-2024-{number}.json"] = json.dumps({"containers": {"cna": container}})
    for file, text in files.items():
        (root / file).write_text(text)


def write_statements(scratch: Path, ids: list[str]) -> list[str]:
    """One file in each format, with the least that a person might write."""
    statements = [{"vulnerability": {"name": ids[0]}, "status": "not_affected"}, {"vulnerability": "CVE-2016-5195", "status": "affected"}]
    analyses = [{"id": ids[1], "analysis": {"state": "not_affected", "justification": "protected_at_perimeter"}}]
    (scratch / "a.json").write_text(json.dumps({"timestamp": "2025-01-01T00:00:00Z", "statements": statements}))
    (scratch / "b.json").write_text(json.dumps({"bomFormat": "CycloneDX", "vulnerabilities": analyses}))
    return [f"--statuses={scratch / 'a.json'}", f"--statuses={scratch / 'b.json'}"]


def status_of(cve: dict[str, Any]) -> str:
    if cve["status"] == "affected" and cve["reached_by"] == "no_path_found":
        return "under_investigation"
    return STATUSES.get(cve["status"], str(cve["status"]))


def check(kreach: str, go_vex: str, build: Path, records: Path, scratch: Path) -> None:
    cves = [kreach, "cves", "-C", build, records]
    plain = json.loads(run(*cves, "--all", "--json"))["cves"]
    ids = [cve["id"] for cve in plain[-2:]]
    expected = {cve["id"]: status_of(cve) for cve in plain} | dict.fromkeys(ids, "not_affected") | {"CVE-2016-5195": "affected"}
    expect(set(expected.values()) == set(STATES), "the records give every status")
    issue = [*cves, *write_statements(scratch, ids), "--author", "Example Ltd", "--product", PURL, "--product", CPE]

    document, rewritten = scratch / "ours.openvex.json", scratch / "theirs.json"
    run(*issue, "--out", document)
    for product, wanted in ((PURL, expected), (CPE, expected), (PURL + "1", {})):
        seen = dict(line.split() for line in run(go_vex, document, product, rewritten).splitlines())
        expect(seen == wanted, f"go-vex reads the statuses for {product}")
    again = json.loads(run(*cves, "--all", "--json", "--statuses", rewritten))["cves"]
    expect({cve["id"] for cve in again if cve["decided_by"] == "statement"} == set(ids), "kreach reads what go-vex wrote")
    document.write_text(document.read_text().replace('"action_statement"', '"impact_statement"'))
    expect(subprocess.run([go_vex, document, PURL], capture_output=True, check=False).returncode != 0, "go-vex refuses a bad document")

    validator = JsonStrictValidator(SchemaVersion.V1_6)
    for ref in (PURL, LINK):
        text = run(*issue, *(["--product", LINK] if ref == LINK else []), "--format", "cyclonedx")
        fault = validator.validate_str(text)
        expect(fault is None, f"CycloneDX's validator says {str(fault)[:500]}")
        found = Bom.from_json(json.loads(text)).vulnerabilities  # type: ignore[attr-defined]
        expect({one.id: one.analysis.state.value for one in found} == {cve: STATES[word] for cve, word in expected.items()}, "its states")
        expect({target.ref for one in found for target in one.affects} == {ref}, "its statements are about the product")
    expect(validator.validate_str(text.replace('"in_triage"', '"unknown"')) is not None, "the validator refuses a bad document")
    print(f"vex: go-vex and CycloneDX's library read {len(expected)} statements as kreach meant them")


def main() -> None:
    kreach, go_vex, *given = sys.argv[1:]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if not given:
            make_kernel(scratch)
            run(kreach, "index", scratch)
        build, records = map(Path, given or [name, name])
        check(kreach, go_vex, build, records, scratch)


if __name__ == "__main__":
    main()
