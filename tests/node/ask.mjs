// The TypeScript SDK's client, which checks results against their tools' schemas. Usage: node ask.mjs URL TOKEN QUERY
// It prints the results of a search and of fetching the first passage.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [url, token, query] = process.argv.slice(2);
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
const client = new Client({ name: "tests", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
await client.listTools();
const found = (await client.callTool({ name: "search", arguments: { query } })).structuredContent;
const fetched = (await client.callTool({ name: "fetch", arguments: { id: found.results[0].id } })).structuredContent;
console.log(JSON.stringify([found, fetched]));
await client.close();
