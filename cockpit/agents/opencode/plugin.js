// Written by `cockpit init`, which replaces any change. It connects OpenCode to this repo's cockpit.
// Where cockpit is not set up, the command below prints nothing and OpenCode works as usual.
import { spawn } from "node:child_process"

const SETTINGS = {}
const GUARDED = new Set(["bash", "edit", "multiedit", "write", "apply_patch", "patch"])
const DIALOGS = /^(permission|question)\.(asked|replied)$/
const PATIENCE_MS = 10_000

// Resolves to cockpit's answer, or to {} if anything goes wrong.
const call = (cwd, payload) =>
  new Promise((resolve) => {
    const child = spawn("sh", ["-c", SETTINGS.command], { cwd, stdio: ["pipe", "pipe", "ignore"] })
    const timer = setTimeout(() => (child.kill(), resolve("")), PATIENCE_MS)
    const finish = (output) => (clearTimeout(timer), resolve(output))
    const chunks = []
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.on("close", () => finish(Buffer.concat(chunks).toString()))
    child.on("error", () => finish(""))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify({ cwd, ...payload }))
  })
    .then((output) => JSON.parse(output) ?? {})
    .catch(() => ({}))

// An error in a handler would end the agent's turn.
const safely = (handler) => (input, output) => handler(input, output).catch(() => {})

export const Cockpit = async ({ client, directory }) => {
  const loaded = Date.now()
  const sessions = new Map()
  const notes = new Map()
  let compaction
  let lastCall = Promise.resolve()

  const sessionOf = async (id) => {
    if (!sessions.has(id)) {
      const { data } = await client.session.get({ path: { id } })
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
    if (answer.notice) {
      client.tui.showToast({ body: { message: answer.notice, variant: "warning" } }).catch(() => {})
    }
    return answer
  }

  const fetchBrief = async (session) => {
    const start = session.compacting ? "compact" : session.start
    session.start = session.compacting = undefined
    session.brief = (await ask(session, "start", { start })).context ?? session.brief
  }

  const checkAnswer = async (id) => {
    const session = await sessionOf(id)
    if (session.subagent) return
    const { data } = await client.session.messages({ path: { id }, query: { limit: 1 } })
    const { info, parts } = data.at(-1)
    // A turn that the user stopped, or that failed, stays stopped.
    if (info.finish !== "stop" || info.error || info.summary) return
    const text = parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n")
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
      const text = session && !session.subagent && (session.brief ?? SETTINGS.pointer)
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

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!GUARDED.has(tool)) return
      const { block, context } = await sessionOf(sessionID)
        .then((session) => ask(session, "before-tool", { tool, args }))
        .catch(() => ({}))
      if (block) throw new Error(block)
      if (context) notes.set(callID, context)
    },

    "tool.execute.after": safely(async ({ callID }, result) => {
      if (notes.has(callID)) result.output += `\n\n<cockpit>\n${notes.get(callID)}\n</cockpit>`
      notes.delete(callID)
    }),

    event: safely(async ({ event }) => {
      if (event.type === "session.idle") await checkAnswer(event.properties.sessionID)
      // A refusal ends the turn, and the log shows that.
      if (DIALOGS.test(event.type) && event.properties.reply !== "reject") {
        await ask(await sessionOf(event.properties.sessionID), event.type)
      }
    }),

    dispose: safely(async () => {
      for (const session of sessions.values()) {
        if (!session.subagent) await ask(session, "end", { limit: session.limit })
      }
    }),
  }
}
