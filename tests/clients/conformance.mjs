// Runs the scenarios of MCP's conformance suite that apply to a server with tools alone.

import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

import { prefix, withNode } from './harness.mjs'

// The others ask for prompts, resources, logging, tasks, or tools that the suite makes up.
const SCENARIOS = {
  '2025-06-18': ['server-initialize', 'server-session-lifecycle', 'ping', 'tools-list', 'tools-call-error'],
  '2025-11-25': [
    'server-initialize', 'server-session-lifecycle', 'ping', 'tools-list', 'tools-call-error',
    'server-sse-multiple-streams', 'dns-rebinding-protection'
  ],
  '2026-07-28': [
    'server-stateless', 'tools-list', 'tools-call-error', 'dns-rebinding-protection', 'caching',
    'http-header-validation', 'input-required-result-unsupported-methods'
  ]
}

// Checks within those that ask for the same.
const NOT_APPLICABLE = [
  'sep-2575-server-rejects-undeclared-capability',
  'sep-2575-missing-capability-http-400',
  'sep-2549-prompts-list-caching-hints',
  'sep-2549-resources-list-caching-hints',
  'sep-2549-resources-templates-list-caching-hints'
]

await withNode(['--insecure'], async ({ url, write }) => {
  let passed = 0
  for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
    for (const scenario of scenarios) {
      const results = write(`${revision}-${scenario}`, {})
      const flags = ['--url', `${url}/mcp`, '--scenario', scenario, '--spec-version', revision, '-o', results]
      const run = spawnSync(process.execPath, [join(prefix, 'node_modules/.bin/conformance'), 'server', ...flags])
      const checks = globSync(join(results, '*/checks.json')).flatMap((file) => JSON.parse(readFileSync(file)))
      const successes = checks.filter(({ status }) => status === 'SUCCESS').length
      assert.ok(successes > 0, `${revision} ${scenario}: ${run.stdout}${run.stderr}`)
      const isFault = ({ id, status }) => ['FAILURE', 'WARNING'].includes(status) && !NOT_APPLICABLE.includes(id)
      assert.deepEqual(checks.filter(isFault), [], `${revision} ${scenario}`)
      passed += successes
    }
  }
  console.log(`${passed} checks of the conformance suite pass`)
})
