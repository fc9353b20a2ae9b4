# Conventions that logs and agent frameworks follow. Patterns are regular expressions, matched without case.

# Files and folders that sit beside logs and are none.
sidecars: [.git, .gitkeep, .gitignore, .DS_Store, Thumbs.db, desktop.ini, __pycache__, __MACOSX, '._*', '*-wal', '*-shm',
           '*-journal', '*.duckdb', '*.duckdb.wal', sessions-index.json, tool-results]

# Keys under which home-made wrappers keep a record's time, its conversation and an MCP server's name.
time_keys: [timestamp, time, ts, '@timestamp', datetime, date, created_at, logged_at, at, t]
session_keys: [conversation_id, conversationId, session_id, sessionId, thread_id, threadId, chat_id, trace_id]
server_keys: [server, server_name, serverName, mcp_server, upstream]

# How Claude Desktop's own lines open. Other programs' loggers write the same prefix, so only these words mark its logs.
desktop_notices: ['Initializing server|Server started and connected|Using (?:MCP server command|built-in Node)',
                  '(?:Server|Client) transport closed|Server disconnected|Shutting down server']

handoffs:
  # Tool names. The group is the receiver.
  returns: ['^transfer_?back_?to_?(.+)']
  transfers: ['^(?:transfer|hand_?off|hand_?over)[_ -]?to[_ -]?(.+)']
  delegations:
    - '^(?:delegate|assign_task|dispatch_task)[_ -]?to[_ -]?(.+)'
    - '^(?:ask|consult)[_ -](.+)'
    - '^(?:call_|run_|invoke_|spawn_)?(.*agent)$'
    - '^(delegate(?:_task|_work)?)$'
  # Receivers that are people, not agents.
  people: ['human|person|clarif|question|confirm|approv|permission', '^(?:the_)?(?:user|customer|operator|live_agent)s?$']
  # Arguments that name the receiver, that carry a task, and that show a "transfer" to be one of money.
  receiver_keys: [subagent_type, agent_name, agent_type, subagent, agent, coworker]
  task_keys: [input, request, task, task_description, instruction, instructions, brief, objective, assignment]
  money_keys: [amount, sum, value, currency]

# How a message with the user's role opens when a framework wrote it.
summaries:
  - '^(?:here is a |the following is a )?summary of (?:the )?(?:earlier |previous )?conversation\b'
  - '^this session is being continued from a previous conversation'
  - '^you are in the middle of a conversation that has been summari[sz]ed'
  - '^(?:<summary>|\[?conversation summary\b)'
boilerplate:
  - '^<(?:environment_context|system-reminder|task-notification|subagent_notification|local-command-std\w+|command-name)>'
  - '^\[request interrupted by user'
  - '^caveat: the messages below were generated'

# How a tool result opens when the call did not run or did not work.
results:
  refused_by_person:
    - '\b(?:user|reviewer|human|approver|operator) (?:has )?(?:rejected|declined|denied|refused|cancell?ed|said:? no)\b'
    - '\b(?:user|reviewer|human|approver) (?:did not|didn.t|doesn.t|does not) (?:confirm|approve|want)\b'
    - '\b(?:rejected|declined|denied|refused|not approved|cancell?ed) by (?:the |a )?(?:user|reviewer|human|approver)\b'
    - '^tool execution was not approved'
    # A rejection message is often the reviewer's own words.
    - '^(?:no|nope)\s*[,.!;:–—-]'
    - '^(?:not approved|not yet|i (?:do not|don.t) approve|do not|don.t|please (?:do not|don.t)|hold off)\b'
    - '^rejected\s*[,.!;:–—-]'
  denied:
    - '^\W{0,3}(?:error\W+)?(?:403|forbidden|blocked|denied|policy ?error|permission ?error)\b'
    - '^.{0,60}\b(?:permission denied|access denied|blocked by|not permitted)\b'
  failed:
    - '^\W{0,3}(?:\w*error|\w*exception)\W{0,2}[:(](?!\s*(?:null|none|false|""))'
    - '^(?:an error occurred|error (?:executing|running|invoking|calling)|traceback \(most recent)'

# How a person answers at an approval gate.
answers:
  refusals: ['^\W*(?:no|n|nope|false|not|never|don.t|do not|stop|wait|hold)\b(?! problem| worries)',
             '\b(?:reject|deny|denied|declin|cancel|abort|not approve|ignore)']
  consents: ['^\W*(?:yes|y|yep|yeah|true|ok|okay|sure|fine|go|do it|lgtm)\b',
             '\b(?:approv|accept|confirm|proceed|continue|go ahead|allow|looks good)']
  # A yes with no reservation after it, which leaves a model nothing to judge.
  plain_yes: '(?is)\W*yes\b(?!.*(?:\?|n.t\b|\b(?:no|not|never|but|only|just|if|unless|until|once|after|before|first|later|wait|hold|instead|except|though|however|actually|rather|leave|keep|skip)\b))'

# Fields that state a confidence, or the result of a signature check.
confidence_keys: [confidence, confidence_score]
signature_keys: [signature_status, signature_valid, signature_verified, signature_check]
signature_values:
  valid: ['true', valid, verified, ok, passed]
  invalid: ['false', invalid, failed, bad, mismatch]

# LangGraph node names that say nothing about which agent ran.
plumbing_nodes: [model, agent, tools, call_model, llm, chatbot, LangGraph, RunnableSequence]
