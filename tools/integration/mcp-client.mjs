// Drives `kreach mcp` with the official client, over stdio and HTTP, with the handshake and without.
// Usage: node mcp-client.mjs KREACH TREE
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [kreach, tree] = process.argv.slice(2);

const server = spawn(kreach, ["-C", tree, "mcp", "--http", "0"], { stdio: ["ignore", "pipe", "inherit"] });
process.on("exit", () => server.kill());
const url = new URL(String(await once(server.stdout, "data")).trim());
const transports = {
  stdio: () => new StdioClientTransport({ command: kreach, args: ["-C", tree, "mcp"] }),
  http: () => new StreamableHTTPClientTransport(url),
};

for (const [name, transport] of Object.entries(transports)) {
  for (const [mode, revision] of [
    ["legacy", "2025-11-25"],
    ["auto", "2026-07-28"],
    [{ pin: "2026-07-28" }, "2026-07-28"],
  ]) {
    const client = new Client({ name: "check", version: "1" }, { versionNegotiation: { mode } });
    await client.connect(transport());
    assert.equal(client.getNegotiatedProtocolVersion(), revision);

    const { tools } = await client.listTools();
    assert(tools.length >= 10 && tools.every((tool) => tool.annotations.readOnlyHint));
    const callers = await client.callTool({ name: "callers", arguments: { function: "step_1" } });
    assert.match(callers.content[0].text, /__do_sys_demo/);
    const outside = await client.callTool({ name: "source", arguments: { file: "../main.c" } });
    assert(outside.isError);
    await client.close();
    console.log(`mcp: ${name}: ${JSON.stringify(mode)} speaks ${revision}, ${tools.length} tools`);
  }
}
server.kill();
