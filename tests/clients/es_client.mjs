// Uses a node with keys as an application would, through the official Elasticsearch client.

import assert from 'node:assert/strict'

import { require, withNode } from './harness.mjs'

const { Client } = require('@elastic/elasticsearch')

const BOOKS = 2500
const GENRES = ['crime', 'poetry', 'travel', 'history', 'science']
const numbers = [...Array(BOOKS).keys()]
const book = (n) => ({ n, title: `Book ${n} of ${GENRES[n % 5]}`, genre: GENRES[n % 5] })
const refusal = (status, type) => (error) => error.statusCode === status && error.body.error.type === type

async function makeAnIndex (client) {
  assert.ok(await client.ping())
  assert.match((await client.info()).version.number, /^8\./)
  assert.equal((await client.cluster.health({ wait_for_status: 'green' })).timed_out, false)
  assert.equal(await client.indices.exists({ index: 'books' }), false)
  const properties = { n: { type: 'integer' }, title: { type: 'text' }, genre: { type: 'keyword' } }
  await client.indices.create({ index: 'books', mappings: { properties } })
  await client.indices.updateAliases({ actions: [{ add: { index: 'books', alias: 'shelf' } }] })
  await assert.rejects(client.indices.create({ index: 'books' }), refusal(400, 'resource_already_exists_exception'))
}

async function loadInBulk (client) {
  const dropped = []
  const outcome = await client.helpers.bulk({
    datasource: [...numbers.map(book), { n: 'seven' }],
    onDocument: ({ n }) => ({ index: { _index: 'shelf', _id: String(n) } }),
    onDrop: ({ document }) => dropped.push(document),
    flushBytes: 30_000,
    refreshOnCompletion: true
  })
  assert.deepEqual([outcome.successful, dropped], [BOOKS, [{ n: 'seven' }]])
  assert.equal((await client.count({ index: 'books' })).count, BOOKS)
  assert.equal(await client.cat.indices({ index: 'books', h: 'index,docs.count' }), `books ${BOOKS}\n`)
}

async function editADocument (client) {
  const key = { index: 'notes', id: 'a/b é+?' }
  await client.create({ ...key, document: { text: 'first' } })
  await assert.rejects(client.create({ ...key, document: {} }), refusal(409, 'version_conflict_engine_exception'))
  await client.update({ ...key, doc: { tag: 'x' } })
  assert.deepEqual((await client.get(key))._source, { text: 'first', tag: 'x' })
  await client.delete({ ...key, refresh: 'wait_for' })
  assert.equal(await client.exists(key), false)
}

async function search (client) {
  const query = { bool: { must: { match: { title: 'crime' } }, filter: { range: { n: { lt: 100 } } } } }
  const found = await client.helpers.search({ index: 'shelf', query, sort: [{ n: 'desc' }], size: 2 })
  assert.deepEqual(found.map(({ title }) => title), [book(95).title, book(90).title])
  const reply = await client.search({ index: 'books', size: 0, aggs: { genres: { terms: { field: 'genre' } } } })
  assert.deepEqual(reply.aggregations.genres.buckets.map(({ key }) => key), [...GENRES].sort())
  await assert.rejects(client.search({ index: 'absent' }), refusal(404, 'index_not_found_exception'))
}

async function readEverything (client) {
  const seen = []
  for await (const { n } of client.helpers.scrollDocuments({ index: 'books', size: 300 })) seen.push(n)
  assert.deepEqual(seen.sort((one, other) => one - other), numbers)

  const { id } = await client.openPointInTime({ index: 'books', keep_alive: '1m' })
  await client.delete({ index: 'books', id: '0', refresh: true })
  assert.equal((await client.search({ pit: { id }, size: 0 })).hits.total.value, BOOKS)
  assert.ok((await client.closePointInTime({ id })).succeeded)
}

await withNode([], async ({ url, key: apiKey }) => {
  const stranger = new Client({ node: url, auth: { apiKey: 'wrong' } })
  await assert.rejects(stranger.info(), refusal(401, 'security_exception'))
  await stranger.close()
  for (const compression of [false, true]) {
    const client = new Client({ node: url, auth: { apiKey }, compression })
    for (const step of [makeAnIndex, loadInBulk, editADocument, search, readEverything]) await step(client)
    await client.indices.delete({ index: ['books', 'notes'] })
    await client.close()
  }
})
console.log('@elastic/elasticsearch works')
