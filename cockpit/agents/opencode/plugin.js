// Written by `cockpit init`, which replaces any change. It connects OpenCode to this repo's cockpit.
// Where cockpit is not set up, the command below prints nothing and OpenCode works as usual.
import { spawn } from "node:child_process"

const SETTINGS = {}
const GUARDED = new Set(["bash", "shell", "edit", "multiedit", "write", "apply_patch", "patch"])
const DIALOGS = /^(permission|question)\.(asked|replied)$/
const FORMS = {
  "form.created": "question.asked",
  "form.replied": "question.replied",
  "form.cancelled": "question.replied",
}
const PATIENCE_MS = 10_000

// Resolves to what the program printed. It rejects if the program cannot be started.
const run = ([program, ...args], cwd, input) =>
  new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, stdio: ["pipe", "pipe", "ignore"], windowsHide: true })
    const timer = setTimeout(() => (child.kill(), resolve("")), PATIENCE_MS)
    const chunks = []
    child.on("error", (error) => (clearTimeout(timer), reject(error)))
    child.on("close", () => (clearTimeout(timer), resolve(Buffer.concat(chunks).toString())))
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.stdin.on("error", () => {})
    child.stdin.end(input)
  })

// Resolves to cockpit's answer, or to {} if anything goes wrong. Windows may have no `sh`.
const call = (cwd, payload) => {
  const input = JSON.stringify({ cwd, ...payload })
  return run(["sh", "-c", SETTINGS.command], cwd, input)
    .catch(() => run(["cockpit", "hook", "opencode"], cwd, input))
    .then((output) => JSON.parse(output) ?? {})
    .catch(() => ({}))
}

// An error in a handler would end the agent's turn.
const safely = (handler) => (input, output) => handler(input, output).catch(() => {})

const textOf = (parts) =>
  parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n")

// What both versions of the client need. `lookUp` gives the client's record of a session.
const connect = (directory, lookUp, notify) => {
  const loaded = Date.now()
  const sessions = new Map()
  const notes = new Map()
  let lastCall = Promise.resolve()

  const sessionOf = async (id) => {
    if (!sessions.has(id)) {
      const data = await lookUp(id)
      const main = data?.parentID ? (await sessionOf(data.parentID)).main : id
      const start = data?.time.created < loaded ? "resume" : "startup"
      sessions.set(id, sessions.get(id) ?? { main, subagent: main === id ? undefined : id, start })
    }
    return sessions.get(id)
  }

  const ask = async (session, moment, details) => {
    const { main, subagent } = session
    const payload = { moment, session: main, subagent, ...details }
    // The client does not wait for the call at a turn's end, and two at once would meet at a lock.
    lastCall = lastCall.then(() => call(directory, payload))
    const answer = await lastCall
    if (answer.notice) notify(answer.notice)
    return answer
  }

  const fetchBrief = async (session) => {
    const start = session.compacting ? "compact" : session.start
    session.start = session.compacting = undefined
    session.brief = (await ask(session, "start", { start })).context ?? session.brief
  }

  const briefOf = (session) => session.brief ?? SETTINGS.pointer

  // The client reports what this throws to the model, and does not make the call.
  const guard = async (sessionID, callID, tool, args) => {
    if (!GUARDED.has(tool)) return
    const { block, context } = await sessionOf(sessionID)
      .then((session) => ask(session, "before-tool", { tool, args }))
      .catch(() => ({}))
    if (block) throw new Error(block)
    if (context) notes.set(callID, `<cockpit>\n${context}\n</cockpit>`)
  }

  const takeNote = (callID) => {
    const note = notes.get(callID)
    notes.delete(callID)
    return note
  }

  const end = async () => {
    for (const session of sessions.values()) {
      if (!session.subagent) await ask(session, "end", { limit: session.limit })
    }
  }

  return { sessions, sessionOf, ask, fetchBrief, briefOf, guard, takeNote, end }
}

// OpenCode 1.
export const Cockpit = async ({ client, directory }) => {
  const lookUp = async (id) => (await client.session.get({ path: { id } })).data
  const notify = (message) =>
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
  const { sessions, sessionOf, ask, fetchBrief, briefOf, guard, takeNote, end } =
    connect(directory, lookUp, notify)
  let compaction

  const checkAnswer = async (id) => {
    const session = await sessionOf(id)
    if (session.subagent) return
    const { data } = await client.session.messages({ path: { id }, query: { limit: 1 } })
    const { info, parts } = data.at(-1)
    // A turn that the user stopped, or that failed, stays stopped.
    if (info.finish !== "stop" || info.error || info.summary) return
    const text = textOf(parts)
    const { sentBack, limit } = session
    const { block } = await ask(session, "stop", { text, sentBack, limit })
    if (!block || session.sentBack) return
    session.sentBack = true
    const model = { providerID: info.providerID, modelID: info.modelID }
    const reason = { type: "text", text: block, synthetic: true }
    const body = { agent: info.agent, model, variant: info.variant, parts: [reason] }
    await client.session.promptAsync({ path: { id }, body })
  }

  return {
    config: safely(async (config) => {
      compaction = config.compaction
      if (!SETTINGS.mcp) return
      config.mcp = { cockpit: { type: "local", command: SETTINGS.mcp }, ...config.mcp }
    }),

    "chat.message": safely(async ({ sessionID }, { parts }) => {
      const session = await sessionOf(sessionID)
      if (session.subagent) return
      if (session.start || session.compacting) await fetchBrief(session)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      session.sentBack = false
      const { context } = await ask(session, "prompt", { parts: typed })
      if (!context) return
      // Parts are shown in the order of their ids.
      const { id, messageID } = parts.at(-1)
      parts.push({ id: `${id}c`, messageID, sessionID, type: "text", text: context, synthetic: true })
    }),

    // The system prompt is built anew for each request, so it holds the brief once, always.
    "experimental.chat.system.transform": safely(async ({ sessionID }, { system }) => {
      const session = sessions.get(sessionID)
      const text = session && !session.subagent && briefOf(session)
      // Some models refuse a second system message.
      if (text) system.push([...system.splice(-1), text].join("\n\n"))
    }),

    "chat.params": safely(async ({ sessionID, agent, model, message }) => {
      // Titles and summaries may be written by another model.
      if (agent !== message.agent) return
      const session = await sessionOf(sessionID)
      session.limit = { ...model.limit, compaction }
    }),

    "experimental.session.compacting": safely(async ({ sessionID }, { context }) => {
      const session = await sessionOf(sessionID)
      if (session.subagent) return
      session.compacting = Date.now()
      const answer = await ask(session, "before-compact")
      if (answer.context) context.push(answer.context)
    }),

    // The client does not wait for handlers of its `session.compacted` event, but it waits here.
    "experimental.chat.messages.transform": safely(async (_, { messages }) => {
      const summary = messages.findLast(({ info }) => info.summary === true)?.info
      const session = sessions.get(summary?.sessionID)
      if (summary?.time.created >= session?.compacting) await fetchBrief(session)
    }),

    "tool.execute.before": ({ tool, sessionID, callID }, { args }) =>
      guard(sessionID, callID, tool, args),

    "tool.execute.after": safely(async ({ callID }, result) => {
      const note = takeNote(callID)
      if (note) result.output += `\n\n${note}`
    }),

    event: safely(async ({ event }) => {
      if (event.type === "session.idle") await checkAnswer(event.properties.sessionID)
      // A refusal ends the turn, and the log shows that.
      if (DIALOGS.test(event.type) && event.properties.reply !== "reject") {
        await ask(await sessionOf(event.properties.sessionID), event.type)
      }
    }),

    dispose: safely(end),
  }
}

// OpenCode 2. It gives a plugin no way to speak to the person alone.
const setup = async (client) => {
  const lookUp = (sessionID) => client.session.get({ sessionID })
  const { sessions, sessionOf, ask, fetchBrief, briefOf, guard, takeNote, end } =
    connect(client.location.directory, lookUp, () => {})
  const on = (name, handler) => client.session.hook(name, safely(handler))
  const textPart = (text) => ({ type: "text", text })

  const limitOf = async ({ providerID, id }) => {
    const { data } = await client.model.list()
    const model = data.find((model) => model.providerID === providerID && model.id === id)
    return model && { ...model.limit, version: 2 }
  }

  // Each request is built anew, so it holds the brief once, and what each prompt called for.
  const addTo = ({ system, messages }, session) => {
    if (briefOf(session)) system.push(textPart(briefOf(session)))
    for (const { metadata, content } of messages) {
      if (metadata?.cockpit) content.push(textPart(metadata.cockpit))
    }
  }

  if (SETTINGS.mcp) {
    await client.mcp.transform((servers) => {
      const ours = { type: "local", command: SETTINGS.mcp, codemode: false }
      if (!servers.get("cockpit")) servers.set("cockpit", ours)
    })
  }

  await on("prompt", async (event) => {
    const session = await sessionOf(event.sessionID)
    if (session.subagent) return
    if (session.start) await fetchBrief(session)
    session.sentBack = false
    const { context } = await ask(session, "prompt", { parts: [textPart(event.prompt.text)] })
    if (context) event.metadata = { ...event.metadata, cockpit: context }
  })

  await on("context", async (request) => {
    const session = await sessionOf(request.sessionID)
    if (session.subagent) return
    if (session.start || session.compacting) await fetchBrief(session)
    addTo(request, session)
    session.limit = await limitOf(request.model)
  })

  await on("compaction", async (request) => {
    const session = await sessionOf(request.sessionID)
    if (session.subagent) return
    session.compacting = true
    // It opens as the last request did, so that the provider's cache still serves.
    addTo(request, session)
    const { context } = await ask(session, "before-compact")
    if (context) request.messages.push({ role: "user", content: [textPart(context)] })
  })

  // It does not run after a turn that the user stopped, or that failed.
  await on("experimental.idle", async ({ sessionID }) => {
    const session = await sessionOf(sessionID)
    if (session.subagent) return
    const messages = await client.session.context({ sessionID })
    const text = textOf(messages.findLast(({ type }) => type === "assistant").content)
    const { sentBack, limit } = session
    const { block } = await ask(session, "stop", { text, sentBack, limit })
    if (!block || sentBack) return
    session.sentBack = true
    await client.session.synthetic({ sessionID, text: block })
  })

  await client.tool.hook("execute.before", ({ sessionID, id, tool, input }) =>
    guard(sessionID, id, tool, input),
  )

  await client.tool.hook(
    "execute.after",
    safely(async (event) => {
      const note = takeNote(event.id)
      if (!note || event.status !== "completed") return
      const { content = [] } = event.result
      const parts = typeof content === "string" ? [textPart(content)] : content
      event.result = { ...event.result, content: [...parts, textPart(note)] }
    }),
  )

  const listen = safely(async () => {
    for await (const { type, data } of client.event.subscribe()) {
      const moment = FORMS[type] ?? type
      // One server may serve several repos.
      const session = sessions.get(data?.form?.sessionID ?? data?.sessionID)
      if (session && DIALOGS.test(moment)) await ask(session, moment)
    }
  })
  listen()

  return safely(end)
}

export default { id: "cockpit", server: Cockpit, setup }
