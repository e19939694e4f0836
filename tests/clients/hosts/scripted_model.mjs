// A model server on loopback that makes a fixed series of tool calls, and records what it is sent.

import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

/**
 * Serves `api` until `close` is called. Each of `calls` is a tool's name and its input. A host adds
 * a prefix to the names of a server's tools, so a name is matched by its end.
 *
 * `turns` gets the body, the tools and the tool results of each request that offers tools.
 */
export async function startModel (api, calls) {
  const turns = []
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST' || !api.handles(request.url.split('?')[0])) {
      response.writeHead(404).end()
      return
    }
    const body = await json(request)
    const tools = api.tools(body)
    const results = api.results(body)
    // A host also asks its model for titles and the like, without any tools.
    if (tools.length > 0) turns.push({ body, tools, results })
    const [name, input] = calls[results.length] ?? []
    const tool = name && tools.find((offered) => offered.name.endsWith(name))
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    for (const event of api.events(turns.length, tool && { tool, input })) {
      if (event.type) response.write(`event: ${event.type}\n`)
      response.write(`data: ${JSON.stringify(event)}\n\n`)
    }
    response.end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const close = () => server.close().closeAllConnections()
  return { url: `http://127.0.0.1:${server.address().port}`, turns, close }
}
