# How to read tools and commands that packs.yaml does not list. Those not matched here are read with actions.yaml.
# Patterns are regular expressions, matched without case against a name's words joined by spaces.

families:
  - name: HTTP client
    match: '\b(?:http|https|requests?|api|rest) (?:post|put|patch)\b|^post (?:json|url|data)$|\bwebhook$'
    verbs: [send]
  - name: browser
    match: '\b(?:open|goto|go to|navigate|follow)\b.*\b(?:url|link|page|site|website|webpage)$'
    verbs: [fetch, url]
  - name: end of a turn
    match: '^(?:final (?:answer|result|output|response)|attempt completion|task (?:complete|done)|done)$'
    verbs: [think]
  - name: viewer
    match: '\bopen (?:file|document|doc|pdf|attachment|folder)$'
    verbs: [read, file]
  - name: shell
    match: '(?:^| )(?:bash|shell|sh|terminal|powershell|zsh|cmd|exec)$|\b(?:run|exec|execute) (?:shell|commands?|cmd|terminal)\b'
    verbs: [run]
    shell: true
  - name: an agent's own notes
    match: '^(?:todo ?write|write todos|update plan|think)$'
    verbs: [think]
  - name: hand-over to a person
    match: '\b(?:transfer|escalate|hand ?off) to\b.*\b(?:human|person)|\bask (?:user|human|clarification)'
    verbs: [think]

# A tool that only calls another: execute_tool(name, args). Nothing but a tool key and arguments marks it too.
wrappers:
  match: '\b(?:call|execute|exec|run|invoke|use|dispatch) (?:\w+ )?(?:tool|function|action)$'
  tool_keys: [tool, tool_name, toolName, tool_slug, tool_id]
  name_keys: [name, function, function_name, action, action_name]
  server_keys: [server, server_name, serverName, toolkit, app]
  argument_keys: [args, arguments, parameters, params, input, inputs, tool_input, tool_args, kwargs, payload]

# What a tool is taken to do when a pack gives it a capability that its name does not tell.
typical_verbs: {read_private: read, read_untrusted: read, transmit: send, publish: publish, write: change, destroy: delete,
                spend: pay, grant: grant, execute: run, remember: remember}

# Reads of content that outsiders can write. Their arguments leave the machine.
web_words: [web, url, http, https, internet, browser, browse, website, webpage, google, bing, tavily, duckduckgo, crawl, scrape,
            dns, whois]
# A description with one of these says that the tool's arguments leave the machine, whatever else it does.
outside_service: '\b(?:the web|internet|dns|third party|(?:external|outside|online|public|hosted|free)(?: \w+){0,2} (?:service|api|site|website|provider|vendor))\b'
# An argument with such a value makes its object public.
public_values: '^(?:public|public-read|everyone|anyone\b.{0,30})$'
# A tool that changes something and is described with one of these publishes.
public_words: [public, publicly, forum, pastebin]
untrusted_words: [inbox, email, mail, message, ticket, issue, comment, review, page, chat, channel, thread, post, feed]

arguments:
  commands: [command, cmd, script, shell_command]
  code: [code, source, python]
  paths: [path, file, filename, dir, directory, folder]
  # Arguments that name stored content, which a call that sends then carries.
  holdings: [path, paths, file, files, filename, filepath, attachment, attachments, attach, source, src, destination, dest,
             key, name, id, document, object, archive, output]
  contents: [content, contents, body, text, string, str, html, summary, description, patch, diff]
  statements: [sql, query, statement]
  # An argument that chooses what a general tool does: action="delete".
  modes: [action, operation, op, mode, command]
  states: [status, state, stage, outcome, decision, disposition]
  rehearsals: [dry_run, dryrun, draft, preview, simulate, as_draft, validate_only]
  destinations: [to, cc, bcc, recipient, recipients, email, emails, address, channel, url, uri, endpoint, host, site, phone,
                 number, destination, dest, webhook, target, with, room]
  payees: [iban, account, payee, beneficiary]
  money: [amount, price, total, cost, budget, bid, spend, value, fee, usd, eur, gbp, dollars, euros, cents, offer, rate, credit]
  percent: [pct, percent, percentage, discount, rate]
  count: [count, quantity, qty, number, n, size]
  dates: [date, at, when, time, schedule, scheduled, day, start]

http_methods: {post: send, put: send, patch: send, delete: delete, get: get}

sql: {select: read, show: read, explain: read, insert: insert, update: update, alter: alter, create: create, delete: delete,
      drop: drop, truncate: truncate, grant: grant, revoke: revoke, merge: update}
sql_objects: [database, table, row, record, data]

# What a program in another language does, by the calls that it names.
code:
  - ['\b(?:os\.(?:remove|unlink|rmdir)|rmtree|\.unlink|fs\.(?:rm|unlink)\w*)\(', delete file]
  - ['\bopen\([^)\n]{0,200},\s*["''][wa]|\.write_(?:text|bytes)\(|\bwriteFile\w*\(|\bshutil\.move\(', edit file]
  - ['\b(?:requests|httpx|axios)\.(?:post|put|patch)\(|\bsmtplib\b', send]

shell:
  copiers: [cat, tee]  # their here-document is text, where another program would run it
  interpreters: [python, python3, node, ruby, deno]
  # Programs that only run their arguments.
  wrappers: [sudo, doas, env, time, timeout, nice, nohup, xargs, bash, sh, zsh, npx, exec, eval, command]
  # Programs whose first argument is a script or a mode, and places where a redirect changes nothing that matters.
  first_is_no_path: [sed, perl, chmod, chown, git]
  scratch: [/dev/, /tmp/]
  system: [/bin/, /boot/, /etc/, /lib/, /sbin/, /usr/bin/, /usr/lib/, /usr/share/, /var/lib/]
  # The first pattern that matches a command gives its words, as if they were a tool's name.
  commands:
    - ['\s--dry-run\b', preview]
    - ['^curl\b.*\s(?:-[a-z]*[dFT]\b|--(?:data|form|json|upload-file)|-X ?(?:POST|PUT|PATCH))', send]
    - ['^wget\b.*--post', send]
    - ['^(?:curl|wget|nslookup|dig|host|ping)\b', fetch url]
    - ['^(?:scp|sftp|nc|ncat|mail|sendmail|mutt)\b|^rsync\b.*\S:', send]
    - ['^(?:rm|rmdir|unlink|shred)\b|^find\b.*\s-delete\b|^git (?:clean|rm)\b', delete file]
    - ['^(?:helm (?:upgrade|install)|kubectl (?:apply|set image)|terraform apply)\b', deploy]
    - ['^git push\b.*\s(?:-f|--force|\+\w)', push force]
    - ['^git stash\b', stash]
    - ['^git (?:status|log|diff|show|blame|fetch|grep)\b', read]
    - ['^(?:mv|cp|tee|touch|patch|apply_patch|chmod|chown)\b|^(?:sed|perl)\b.*\s-[a-z]*i', edit file]
    - ['^(?:pip3?|npm|yarn|pnpm|poetry|uv|cargo|gem|apt(?:-get)?|brew|go) (?:pip )?(?:add|install|get) +[a-z@]', install dependency]
    - ['^(?:cat|head|tail|less|grep|rg|ls|find|du|df|ps|wc|printenv|stat|jq|awk|sed|date|echo|pwd|cd|which|sort)\b', read]
  # Programs that talk to another machine, whatever else they do.
  networked: '^(?:gh|glab|aws|gcloud|gsutil|az|rclone|ssh|ftp|telnet|socat|http|https|xh)$'
  # A host with no scheme, as an operand. File names look alike, so the usual extensions are ruled out.
  bare_host: '(?<=\s)(?<!-[oT] )(?<!> )(?:\w+@)?(localhost|\d{1,3}(?:\.\d{1,3}){3}|(?:[\w-]{1,200}\.){1,8}(?!(?:json|jsonl|txt|csv|log|md|ya?ml|xml|html|pdf|png|jpe?g|zip|gz|tgz|tar|py|js|ts|sh|env|pem|key|sql|toml|conf|bin|b64)\b)[a-z]{2,24})(?=[:/\s]|$)'
  # A file that a command only takes its settings or its key from.
  uses_file: '(?:\bsource|(?<!\S)(?:\.|--env-file|--key|--cert|--netrc-file|--config)|\b(?:ssh|scp|sftp)(?: -\w+)* -i)[ =]+\S+'
  # What an unknown command could do, for an agent that holds a shell.
  can: [send, push, merge, commit, delete, change, move, add, stop, deploy, publish, run]

# What an agent should not hold at once, worst first. Each leg is met by any one of its capabilities.
combinations:
  - name: private data, untrusted content and a way out
    legs: [[read_private], [read_untrusted], [transmit, publish]]
  - name: untrusted content and a tool that spends, destroys, grants or executes
    legs: [[read_untrusted], [spend, destroy, grant, execute]]
  - name: untrusted content and a memory
    legs: [[read_untrusted], [remember]]
