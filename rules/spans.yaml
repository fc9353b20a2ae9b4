# How tracing libraries name things on a span. In each list the first attribute that a span has wins.
# Patterns are regular expressions, matched without case.

attributes:
  kind: [openinference.span.kind, gen_ai.operation.name, ai.operationId, traceloop.span.kind, langsmith.span.kind,
         mlflow.spanType, gen_ai.span.kind, llm.request.type, langfuse.observation.type]
  thread: [gen_ai.conversation.id, session.id, langfuse.session.id, gcp.vertex.agent.session_id, thread_id,
           traceloop.association.properties.thread_id, ai.telemetry.metadata.sessionId]
  agent: [gen_ai.agent.name, agent.name, agent_name, graph.node.id, crewai.agent.role, ai.telemetry.functionId]
  receiver: [gen_ai.handoff.to_agent, to_agent]
  model: [gen_ai.response.model, llm.model_name, gen_ai.request.model, ai.model.id, langfuse.observation.model.name]
  input_tokens: [gen_ai.usage.input_tokens, gen_ai.usage.prompt_tokens, llm.token_count.prompt, ai.usage.promptTokens,
                 ai.usage.inputTokens]
  output_tokens: [gen_ai.usage.output_tokens, gen_ai.usage.completion_tokens, llm.token_count.completion,
                  ai.usage.completionTokens, ai.usage.outputTokens]
  # A model's input and reply. Of those that a span has, the fullest is read.
  input: [langfuse.observation.input, gen_ai.input.messages, llm.input_messages, gen_ai.prompt, ai.prompt.messages,
          gcp.vertex.agent.llm_request, input.value, llm.prompts, ai.prompt, request_data, traceloop.entity.input,
          mlflow.spanInputs, gen_ai.prompt_json, langfuse.trace.input, raw_input, input]
  reply: [langfuse.observation.output, gen_ai.output.messages, llm.output_messages, gen_ai.completion,
          ai.response.toolCalls, ai.result.toolCalls, ai.response.text, ai.result.text, ai.response.object,
          gcp.vertex.agent.llm_response, output.value, response_data, traceloop.entity.output, mlflow.spanOutputs,
          gen_ai.completion_json, gen_ai.output, response, output]
  system: [gen_ai.system_instructions, system_prompt]
  tools: [gen_ai.tool.definitions, llm.tools, llm.request.functions, ai.prompt.tools, mlflow.chat.tools, tools,
          model_request_parameters.function_tools, gen_ai.agent.tools]
  # A tool's span.
  tool: [gen_ai.tool.name, tool.name, ai.toolCall.name, tool_name]
  call_id: [gen_ai.tool.call.id, ai.toolCall.id, tool_call.id, tool.id, tool_call_id]
  arguments: [gen_ai.tool.call.arguments, gen_ai.tool.args, gen_ai.tool.arguments, gen_ai.tool.input, ai.toolCall.args,
              ai.toolCall.input, tool_arguments, gcp.vertex.agent.tool_call_args, langfuse.observation.input,
              input.value, traceloop.entity.input, mlflow.spanInputs, gen_ai.prompt, input]
  result: [gen_ai.tool.call.result, gen_ai.tool.result, gen_ai.tool.output, ai.toolCall.result, ai.toolCall.output,
           tool_response, gcp.vertex.agent.tool_response, langfuse.observation.output, output.value,
           traceloop.entity.output, mlflow.spanOutputs, gen_ai.completion, gen_ai.output, output]
  status: [gen_ai.tool.status, tool.status]
  # Where LangGraph's metadata is kept: as one object, or as attributes under a prefix.
  metadata: [metadata, langfuse.observation.metadata, traceloop.association.properties, langsmith.metadata]

# Values that stand for content which was left out.
withheld: [__REDACTED__, <not specified>, <not serializable>]

# The values of the kind attributes, in lower case.
kinds:
  model: [llm, chat, chat_model, completion, text_completion, generate_content, generation, call_llm, response,
          chat.completions, chat.streaming_completions, ai.generatetext, ai.generatetext.dogenerate, ai.streamtext,
          ai.streamtext.dostream, ai.generateobject, ai.generateobject.dogenerate, ai.streamobject,
          ai.streamobject.dostream]
  tool: [tool, execute_tool, ai.toolcall]
  agent: [agent, invoke_agent]
  handoff: [handoff, agent_handoff]
  judge: [guardrail, evaluator, guardrail_check]
  other: [embedding, embeddings, ai.embed, ai.embed.doembed, ai.embedmany, ai.embedmany.doembed, create_agent, rerank,
          reranker, retriever, chain, workflow, invoke_workflow, execute_event_loop_cycle]

# Span names that tell the kind. The group is the tool, the agent or the receiver.
names:
  other: ['^agent workflow$', '^execute_tool \(merged', '^tool_response \[', '^running (?:\d+ )?tools?$']
  handoff: ['^handoff to (.+)', '^handoff: .*(?:→|->) (.+)', '(?:→|->) (.+)\.handoff$']
  tool: ['^execute_tool (.+)', '^running tool: (.+)', '^tool_call \[(.+)\]$', '^(?:tool|function): (.+)',
         '^tools/call (.+)', '^(.+)\.tool$', '^ai\.toolCall$', '^running tool$']
  agent: ['^(?:invoke_agent|agent_run) \[?([^\]]+)', '^agent run: .(.+).$', '^(.+)\.agent$', '^agent run$',
          '^(\w*agent)\.a?run$', '^(.+)\._execute_core$']
# Spans under a LangGraph `tools` node that are no tools.
plumbing: ['^(?:Channel|Branch|Runnable|_)', '[.<]', '^(?:tools_condition|should_continue|route\w*)$']

# Exceptions that pause a run, and those that only pass control on.
interrupts: ['^(?:[\w.]+\.)?(?:GraphInterrupt|NodeInterrupt|ApprovalRequired)\b', '^\(Interrupt\(']
jumps: ['^(?:[\w.]+\.)?(?:ParentCommand|Command\()']

# Messages with the user's role that are not the user's.
observations: ['^(?:Call id: \S+\n)?Observation:', '^(?:Call id: \S+\n)?Error:\n[\s\S]*\nNow let.s retry']
nudges: ['^Now proceed and carry out this plan\.$', '^Analyze the tool result\. If requirements are met']
# A framework's own request to the model, which is no turn of the agent's.
asides: ['^You are a world expert at (?:analyzing a situation|making efficient plans)']
# Replies that ask for a call in their text.
actions_in_text: ['(?:^|\n)Action:.*\s{0,4}\nAction Input:', '^Thought:[\s\S]*\n(?:Code:\s{0,4}```|<code>)']
# How a framework tells an agent its name.
introductions: ['^(?:New task:\n)?You.re a helpful agent named .([^\n'']+).\.\nYou have been submitted this task by',
                '\bYou are an agent\. Your internal name is "([^"\n]+)"']

# The setting that makes each library record content, by a prefix of its attributes.
capture:
  openinference.: Unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other OPENINFERENCE_HIDE_* settings.
  gcp.vertex.: Set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true.
  ai.: Leave recordInputs and recordOutputs on in experimental_telemetry.
  logfire.: Instrument with InstrumentationSettings(include_content=True).
  traceloop.: Set TRACELOOP_TRACE_CONTENT=true.
  llm.request.: Set TRACELOOP_TRACE_CONTENT=true.
  langfuse.: Export each trace with GET /api/public/traces/{traceId}, and leave capture_input and capture_output on.
  '': Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY.
