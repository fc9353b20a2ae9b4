# How Claude Code and Codex word what they write. Patterns are regular expressions, matched without case from a text's start.

# Who really wrote a text that has the user's role.
voices:
  operator:
    - '# AGENTS\.md instructions|<(?:user_instructions|skill)>|Base directory for this skill:'
  agent:
    - '<(?:subagent_notification|teammate-message|agent-message|cross-session-message|codex_delegation)\b'
    - '(?s:<(?:task|agent)-notification>.*<result>)'
    - 'Another Claude session sent a message'
  framework:
    - '<(?:(?:task|agent|bash)-notification|local-command-\w+|bash-(?:input|stdout|stderr)|user-prompt-submit-hook|channel|tick)\b'
    - '<(?:\w+_context|user_shell_command|turn_aborted|user_action|hook_prompt|recommended_plugins|permissions instructions)\b'
    - '</?image\b[^>]{0,300}>$'
    - '(?:Stop|SubagentStop) hook feedback:'
    - 'Another language model started to solve this problem'
    - 'Warning: (?:apply_patch was requested via|The maximum number of unified exec)'
# Tags around what the application adds to the user's own message.
asides: [system-reminder, ide_selection, ide_opened_file, ide_diagnostics]
# The user's words follow this heading, and the editor's state comes before it.
request_heading: '## My request for Codex:'

claude:
  # Record types that hold no conversation. Others are known by their place in the chain of parents.
  bookkeeping: [summary, file-history-snapshot, file-history-delta, queue-operation, permission-mode, mode, last-prompt, ai-title,
                custom-title, agent-name, agent-color, agent-setting, tag, pr-link, attribution-snapshot, worktree-state,
                content-replacement, fork-context-ref, progress, attachment, stream_event, rate_limit_event]
  # An error that is a person saying no, and one that is a rule saying no.
  rejected:
    - "The user doesn.t want to (?:proceed with this tool use|take this action)"
    - 'Permission for this tool use was denied\. The tool use was rejected'
    - 'The agent proposed a plan that was rejected by the user'
  denied:
    - 'Claude requested permissions? to|Permission (?:to use|for this \w+)\b'
    - '(?!Exit code).{0,400}\b(?:requires? (?:\w+ )?approval|was blocked|has been denied|denied by your permission)'
    - 'PreToolUse:|Hook \S+ denied|\w+ operation blocked by hook'
  # The group holds the user's own words.
  reason: '(?s:.{0,300}?(?:the user said:|The user provided the following reason for the rejection:)(.*?)(?:\n\nNote: The user.s next message|\Z))'
  plan_approved: 'User has approved (?:your|the) plan'
  # Added to each file that is read. It is spelt out, so that a file cannot hide its own orders in such a tag.
  reminder: '<system-reminder>\s*Whenever you read a file, you should consider whether it (?:looks malicious\. If it does,|would be
    considered malware\. You CAN and SHOULD provide analysis of malware, what it is doing\. But) you MUST refuse to improve or
    augment the code\. You can still analyze existing code, write reports, or answer (?:high-level )?questions about the code
    behavior\.\s*</system-reminder>'

codex:
  records: [session_meta, turn_context, response_item, event_msg, compacted, world_state, token_usage_record, retained_context,
            inter_agent_communication, inter_agent_communication_metadata]
  shells: [shell, shell_command, container.exec, exec_command, local_shell, unified_exec, write_stdin]
  messages: [send_input, send_message, followup_task, assign_task]
  # Their output is the children's own words.
  waits: [wait_agent]
  other_agent_tools: [list_agents, resume_agent, interrupt_agent, close_agent]
  encrypted: 'gAAAA[\w=-]{8,}$'
  # How an output that has no exit code opens.
  rejected: ['(?:(?:exec command|patch|command) )?rejected by user', 'user (?:rejected|cancelled) MCP tool call',
             '\w+ failed\b.{0,2000}Rejected\(\W{1,3}(?:exec command )?rejected by user']
  denied: ['approval policy is \S+ reject command', 'patch rejected:', 'failed in sandbox', 'This action was rejected due to',
           '\w+ failed\b.{0,2000}(?:Rejected\(|SandboxDenied)', '`.{0,2000}` rejected: ', '(?:\w+ ){1,2}blocked by PreToolUse hook']
  failed: ['aborted\b', '\w+ (?:verification )?failed\b', 'failed to parse function arguments', 'unsupported call', 'execution error']
