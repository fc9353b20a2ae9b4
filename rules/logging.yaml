# What `driftscan doctor` says. Patterns are regular expressions, matched without case.

# What a log may hold. `unseen` is said when no trace shows it and nothing proves that it was left out.
# `missing` and `remedy` describe a lack for which the trace has no gap.
abilities:
  request:
    label: The user's request
    missing: The user's request is not in the log.
    remedy: Log each conversation from its first message.
  sight:
    label: What receivers saw
    unseen: no handoff seen
    missing: What a receiver saw is not logged, so it is assumed or unknown.
    remedy: Log each model call's input.
  delegates:
    label: Calls of delegates
    unseen: no handoff seen
  arguments:
    label: Arguments of calls
    unseen: no call seen
  results:
    label: Results of calls
    unseen: no call seen
    missing: Some calls have no result, so what they read cannot be followed.
    remedy: Log each tool's result, to the end of the run.
  tools:
    label: Declared tools
    missing: Tools are not declared, so one that an agent held but never called is invisible.
    remedy: Log the tools that each model call offers.
  prompts:
    label: System prompts
    missing: System prompts are not logged, so a rule that stands only there goes unchecked.
    remedy: Log each model call's input, with its system prompt.
  gates:
    label: Approval gates
    missing: What a person answers at an approval gate is not logged.
    remedy: Log each pause and its answer.
  times:
    label: Times
    missing: There are no times, so nothing orders one file against another.
    remedy: Log the time of each record.

# The remedy where a form is blind to an ability, and no fix mends that.
beyond_form: This form does not normally record it.

# Gaps, by their words (what is missing, then the remedy), with the ability that each disproves. The first match counts.
gaps:
  request: {ability: request, pattern: "^the user's request is not|^a handoff replaced the history"}
  sight: {ability: sight, pattern: '^not decided: whether .* was told|^what .* told .* is encrypted'}
  delegates: {ability: delegates, pattern: '^the calls of .* are not in the log|what ran inside it is not in the log\.'}
  tools: {ability: tools, pattern: 'its tools are not in the log\.'}
  arguments: {ability: arguments, pattern: '^the arguments of some calls were not recorded'}
  cut: {ability: arguments, pattern: "^a call's arguments are cut"}
  uncaptured: {pattern: '^some .* were not recorded\. .*(?:OTEL_INSTRUMENTATION_GENAI|OPENINFERENCE_HIDE)'}
  limited: {pattern: 'OTEL_\w*ATTRIBUTE_\w+_LIMIT'}
  partial: {pattern: '^some (?:spans|runs) of this trace are'}
  snapshot: {pattern: '^this is a snapshot of a paused run'}
  one_side: {pattern: '^only one direction of the traffic'}

# A gap with such a remedy is the judge's: the log holds all that is needed.
undecided: ['^read (?:it|the call|what led)\b', '^set the models up']

# Each fix is a file in snippets/, with the words that introduce it.
fixes:
  langgraph_events.py: >-
    With LangGraph, log the event stream. Send every turn through this, and every Command(resume=...) too.
  langgraph_updates.py: To keep to the updates stream, log the graph's input and its subgraphs too.
  langgraph_checkpoints.py: >-
    Save checkpoints with the default durability, since durability="exit" leaves out the work of delegates.
  langsmith_export.py: >-
    If you trace to LangSmith, export every run of the project, not only the root runs.
  agents_processor.py: >-
    With the OpenAI Agents SDK, add this processor at start-up. The SDK still uploads to OpenAI, unless you call
    set_trace_processors([]) first.
  agents_content.sh: >-
    Let the Agents SDK record content, and remove any trace_include_sensitive_data=False from your RunConfig.
  openai_client.py: >-
    With your own loop on the OpenAI client, make every model call as logged(client.responses.create, model=...,
    input=...), or likewise with client.chat.completions.create.
  mcp_tee.json: >-
    Copy both directions of a stdio server's traffic. In the client's configuration, replace my-server with the real
    command, and make the paths absolute.
  mcp_tap.py: >-
    Log both directions of a stdio server's traffic with times. Save this as mcp_tap.py, and have the client start each
    server as: python mcp_tap.py logs/mcp.jsonl NAME COMMAND...
  otel_file.py: >-
    Write every span to a file. Install opentelemetry-exporter-otlp-json-file, and run this before you instrument.
    If you already have a provider, add only the processor to it.
  otel_content.sh: Let the OpenTelemetry instrumentation record content. Set this before the application starts.
  otel_limits.sh: >-
    Lift the OpenTelemetry limits. By default a span keeps 128 attributes and drops the oldest, which hold the request.

# `blind` lists what a form does not record, so that seeing none proves nothing.
# `remedies` replaces an ability's `remedy` with the form's own.
# `fixes` gives the abilities and gaps that each fix mends. Any other lack gets its own remedy alone.
forms:
  langgraph_events:
    name: LangGraph event stream
    fixes:
      langgraph_events.py: [request, sight, delegates, results, gates, times]
      langsmith_export.py: [tools]
  langsmith_runs:
    name: LangSmith runs
    fixes:
      langsmith_export.py: [partial, request, sight, delegates, results]
  langgraph_checkpoints:
    name: LangGraph checkpoint database
    blind: [prompts]
    fixes:
      langgraph_checkpoints.py: [sight, delegates]
      langgraph_events.py: [request, prompts]
      langsmith_export.py: [tools]
  langgraph_updates:
    name: LangGraph streams, server events and thread states
    blind: [prompts, gates]
    fixes:
      langgraph_updates.py: [request, delegates]
      langgraph_events.py: [sight, prompts, gates, times]
      langsmith_export.py: [tools]
  agents_spans:
    name: OpenAI Agents SDK spans
    fixes:
      agents_processor.py: [request, sight, delegates, tools]
      agents_content.sh: [arguments, results]
  agents_session:
    name: OpenAI Agents SDK session database
    blind: [prompts, gates]
    fixes:
      agents_processor.py: [request, sight, delegates, tools, prompts, gates]
  agents_run_state:
    name: OpenAI Agents SDK run state
    blind: [prompts]
    fixes:
      agents_processor.py: [snapshot, request, sight, delegates, results, tools, prompts, gates, times]
  openai_api:
    name: OpenAI API requests, responses and streams
    fixes:
      openai_client.py: [request, sight, delegates, tools]
  messages:
    name: Message lists (saved chats, LangGraph final states, Agents SDK input lists)
    fixes: &by_framework
      langgraph_events.py: [request, sight, delegates, times]
      agents_processor.py: [request, sight, delegates, tools, times]
      openai_client.py: [request, sight, delegates, tools, times]
  message_lines:
    name: Chat messages, one to a line
    fixes: *by_framework
  mcp:
    name: MCP traffic
    blind: [prompts]
    fixes:
      mcp_tee.json: [one_side, results]
      mcp_tap.py: [times]
      langgraph_events.py: [request, prompts]
      agents_processor.py: [request, prompts]
      openai_client.py: [request, prompts]
  claude_desktop:
    name: Claude Desktop's MCP logs
    blind: [prompts]
    remedies:
      tools: Scan the log from the server's start, where it lists them.
    fixes:
      mcp_tap.py: [arguments, cut, results]
  otel_spans:
    name: OpenTelemetry spans
    fixes:
      otel_content.sh: [uncaptured, request, arguments]
      otel_limits.sh: [limited, cut]
      otel_file.py: [partial]
    remedies:
      tools: Record gen_ai.tool.definitions, or OpenInference's llm.tools, on each model call's span.
  langfuse:
    name: Langfuse export
    remedies:
      tools: 'Give each generation the whole request as its input: {"messages": [...], "tools": [...]}.'
  claude_code:
    name: Claude Code transcripts
    blind: [tools, prompts, gates]
    remedies:
      sight: &task_only A child is taken to have seen its task, and the history only if it was forked. No setting logs more.
      results: &unfinished The agent was stopped, or is still at work. Scan again when it has ended.
      gates: &refusals_only A refusal is recorded, but an approved call looks like any other.
      times: Scan the transcript in ~/.claude/projects, which has times, in place of the stream-json output.
  codex:
    name: Codex rollouts
    blind: [tools, gates]
    remedies:
      sight: *task_only
      results: *unfinished
      gates: *refusals_only
      times: Later versions of Codex log them.
  neutral:
    name: driftscan's neutral form
    remedies:
      sight: 'A handoff with "history": true is taken at its word.'
      results: Write a line of kind `result` for each call.
      tools: Write a line of kind `tools` for each agent.
      gates: Write a line of kind `answer` for each `gate`.
