// Cites a definition through the official TypeScript client of MCP: on each transport, in each era.

import assert from 'node:assert/strict'

import { binary, require, withNode } from './harness.mjs'

const { Client, StreamableHTTPClientTransport } = require('@modelcontextprotocol/client')
const { StdioClientTransport } = require('@modelcontextprotocol/client/stdio')

const ERAS = { '2025-11-25': 'legacy', '2026-07-28': { pin: '2026-07-28' } }

await withNode([], async ({ url, key, env, index }) => {
  index('shop', { 'tax.py': 'RATE = 1\n\ndef total():\n    return RATE\n' })
  const requestInit = { headers: { authorization: `Bearer ${key}` } }
  const transports = [
    () => new StdioClientTransport({ command: binary, args: ['mcp'], env }),
    () => new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit })
  ]
  for (const [revision, mode] of Object.entries(ERAS)) {
    for (const transport of transports) {
      const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } })
      await client.connect(transport())
      assert.equal(client.getNegotiatedProtocolVersion(), revision)
      assert.match(client.getInstructions(), /xerj_find/)
      const { tools } = await client.listTools()
      assert.deepEqual([tools.length, tools[0].annotations.readOnlyHint], [18, true])
      const { content } = await client.callTool({ name: 'xerj_def', arguments: { name: 'total' } })
      assert.match(content[0].text, /^tax\.py:3/)
      assert.ok((await client.callTool({ name: 'xerj_def', arguments: { nmae: 'total' } })).isError)
      await client.close()
    }
  }
})
console.log('@modelcontextprotocol/client works')
