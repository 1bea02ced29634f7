// Drives `kreach mcp` with the official client, with the handshake and without.
// Usage: node mcp-client.mjs KREACH TREE
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [kreach, tree] = process.argv.slice(2);

for (const [mode, revision] of [
  ["legacy", "2025-11-25"],
  ["auto", "2026-07-28"],
  [{ pin: "2026-07-28" }, "2026-07-28"],
]) {
  const client = new Client({ name: "check", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(new StdioClientTransport({ command: kreach, args: ["-C", tree, "mcp"] }));
  assert.equal(client.getNegotiatedProtocolVersion(), revision);

  const { tools } = await client.listTools();
  assert(tools.length >= 10 && tools.every((tool) => tool.annotations.readOnlyHint));
  const callers = await client.callTool({ name: "callers", arguments: { function: "step_1" } });
  assert.match(callers.content[0].text, /__do_sys_demo/);
  const outside = await client.callTool({ name: "source", arguments: { file: "../main.c" } });
  assert(outside.isError);
  await client.close();
  console.log(`mcp: ${JSON.stringify(mode)} speaks ${revision}, ${tools.length} tools`);
}
