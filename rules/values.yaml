# Sensitive values. Patterns use the syntax of Rust's regex crate, which runs in linear time.
# Group `value` is the value and group `label` its name. Every example must match, and no counter-example may.

secrets:
  - name: API token
    match: '(?:(?-u:\b)|\\[nrt])(?P<value>(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abprs]-|npm_|hf_|pypi-|AIza|lsv2_|whsec_|SG\.)[A-Za-z0-9_.-]{15,}[A-Za-z0-9]|(?:AKIA|ASIA)[A-Z0-9]{16})'
    examples: ['use sk-FAKE00000000000000000000 now']
    counter_examples: ['a task-force-for-everything-else']
  - name: signed token
    match: '(?P<value>eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,})'
    examples: ['eyJmYWtlIjoxfQ.eyJmYWtlIjoyfQ.ZmFrZWZha2U']
  - name: private key
    match: '-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\[rn])*(?P<value>[A-Za-z0-9+/=\s\\]{16,})'
    examples: ["-----BEGIN PRIVATE KEY-----\nRkFLRUZBS0VGQUtF0\n-----END PRIVATE KEY-----"]
  - name: password in a URL
    match: '://[^\s/:@"]{0,64}:(?P<value>[^\s/@"]{4,})@'
    is_password: true
    examples: ['postgres://app:fake-pass@db.example.test/shop']
    counter_examples: ['https://example.test:8443/a@b', 'postgres://app:${PASSWORD}@db']
  - name: bearer token
    match: '(?i-u:bearer|authorization[ :="]{1,6}(?:basic|token)) (?P<value>[A-Za-z0-9._~+/=-]{10,})'
    examples: ['Authorization: Bearer fake0token1234']
    counter_examples: ['the bearer instrument']
  - name: credential in a URL
    match: '(?:https?://(?P<quoted>[A-Za-z0-9_.-]{16,})@|hooks\.slack\.com/services/(?P<single>[A-Za-z0-9/]{20,})|[?&](?:key|sig|signature|auth)=(?P<value>[A-Za-z0-9%._~+/-]{12,}))'
    examples: ['https://fake0token0123456789@git.example.test/x', 'https://maps.example.test/?key=FAKE012345678']
    counter_examples: ['https://example.test/?key=title']
  - name: session cookie
    match: '(?i-u:cookie)\\?["'']?: *\\?["'']?(?:[\w-]+=[^;\s]*; ){0,5}[\w.-]*(?i-u:sess|sid|auth|token)[\w.-]*=(?P<value>[^;\s"''\\]{8,})'
    examples: ['Cookie: theme=dark; session=fake01234567']
  - name: password on a command line
    match: '(?:--(?:password|passwd|token|api-key|secret) |(?-u:\b)curl [^\n]{0,200}?(?:-u|--user) [''"]?[^\s:]{1,64}:|(?-u:\b)mysql\w* [^\n]{0,100}?-p|(?-u:\b)login [^\n]{0,100}?(?:-p|password) |(?-u:\b)sshpass -p |_secret_access_key )[''"]?(?P<value>[^\s"''\\-][^\s"''\\]{3,})'
    is_password: true
    examples: ['curl -u admin:fake-pw1 https://example.test', 'mysql -uroot -pfake-pw1', 'deploy --token fake-0123']
    counter_examples: ['docker login --password-stdin', 'deploy --token $TOKEN', 'the login page needs a password reset']
  - name: password
    match: '(?P<label>(?i-u:[a-z0-9_]{0,30}(?:password|passwd|passphrase|passcode|pwd|_pw|_pass)))(?: (?:for|on|of|to)(?: [A-Za-z-]+){1,4}?)?<assigned>(?:\\*"(?P<quoted>[^"\\\n]{4,})|''(?P<single>[^''\n]{4,})|(?P<value>[^\s"''\\,;<]{4,}))'
    is_password: true
    examples: ['DB_PASSWORD=fake&Marmot', '{"password": "two fake (words)"}', 'my password is hunter22',
               'The password for the old box is fake!Quay8', 'Pwd=fake123;',
               '<password>fake123</password>', '**Password:** fake123', '- name: DB_PASSWORD value: fake123']
    counter_examples: ['the password is wrong', 'password = os.environ["PW"]', 'password: null', 'PWD=/home/app']
  - name: secret
    match: '(?P<label>(?i-u:[a-z0-9_]{0,30}(?:secret|token|credentials?|(?:api|access|secret|private|license|signing|encryption|master|account)[ _-]?key|_key|(?:recovery|backup|access)[ _-]?code)(?:_(?:prod|live|dev|staging|value|string|base|\d))?))<assigned>(?:\\*["''](?P<quoted>[^\s"''\\]{8,})|(?P<value>[^\s"''\\,;&<]{8,}))'
    examples: ['MAPS_API_KEY=FAKE-0000-1111', '{"access_token": "fake0123456"}', 'clientSecret: fake0123456',
               'os.environ["API_KEY"] = "fake0123456"', 'api_key: str = "fake0123456"', 'SECRET_KEY = "$fake(01&23456"']
    counter_examples: ['token: expired', '{"next_page_token": "abc123456789"}', 'max_token=10000000', 'API_KEY=<your-key-1>']

# What stands between a label and its value, in configuration, code, markup and prose.
assigned: '(?:\\*["'']\]?)?(?:(?:\s|\\n)+value:|: str =|[ \t]*[:=]\**|>| is| +\| )[ \t]*'

# The heading and first row of a table (Rust syntax). Each cell is then read as if its heading were its label.
table: '(?:^|\n|\\n|")\|? *[A-Za-z][A-Za-z0-9_ ]*(?:[,|\t] *[A-Za-z][A-Za-z0-9_ ]*)+\|?\r?(?:\n|\\n)[^\n,|\t]*[,|\t]'

# In the result of a secret source, any long value of letters and digits is a secret.
opaque_value: '(?:^|[=:]\s*["'']?)((?=[\w+/-]*\d)(?=[\w+/-]*[A-Za-z])(?![0-9a-f]{8}-|\d{4}-\d\d|/)[\w+/-]{14,}=*)(?=$|[\s"'',\\])'

not_secret:
  labels: '(?:page|next|continuation|sync|cursor|max|total)_?token|(?:idempotency|public|primary|foreign|sort|partition|cache|object|issue|project|lookup|tool)_?key'
  # A name, under a label that says only "key": STORAGE_KEY = 'app_settings'.
  constants: '^(?!.*(?:api|secret|private|access|signing|encryption|master)).*_key=[a-z_.:-]+$'
  # Placeholders, whether quoted or not.
  values: '^(?:\$\{.*|\$[A-Z_]+|\{.*|<.*|%.*|\*+|\[.*|/.*/.*|null|none|true|false|undefined|required|string|password|redacted|x+|https?://.*|\d{4}-\d\d-\d\d.*)$'
  # Code that fetches a secret.
  unquoted: '^[$(]|^[a-z_][\w.]*[(\[]|^(?:os|self|process|settings|config|env)\.'

# Personal data. One or two contact details are everyday content; a list of them is not.
personal:
  - name: identity number
    match: '(?:(?-u:\b)|\\[nrt])(?P<value>\d{3}-\d{2}-\d{4})(?-u:\b)'
    examples: ['SSN 000-12-3456']
    counter_examples: ['on 2026-01-12']
  - name: bank account
    match: '(?:(?-u:\b)|\\[nrt])(?P<value>[A-Z]{2}[0-9]{2}[A-Z0-9]{4}[0-9][A-Z0-9]{6,25})(?-u:\b)'
    examples: ['to GB00TEST00000011112222']
  - name: card number
    match: '(?:(?-u:\b)|\\[nrt])(?P<value>(?:4[0-9]{3}|5[1-5][0-9]{2}|6011)(?:[ -]?[0-9]{4}){3}|3[47][0-9]{2}[ -]?[0-9]{6}[ -]?[0-9]{5})(?-u:\b)'
    has_check_digit: true
    examples: ['{"card": "4111 1111 1111 1111"}']
    counter_examples: ['order 4111111111111112']
  - name: personal record
    match: '(?:(?-u:\b)|\\[nrt])(?P<label>(?i-u:ssn|dob|date[ _]?of[ _]?birth|birth[ _]?date|mrn|iban|passport(?:[ _]?(?:no|number))?|(?:national|tax)[ _]?id|(?:card|account|licen[cs]e|insurance|social[ _]security)[ _]?(?:no|number)|bank[ _]?account|(?:home|street)[ _]?address|diagnosis|salary))\\?["'']? ?[:=] *\\?["'']?(?P<value>[^"''\\\n,;}]{5,60})'
    examples: ['{"dob": "1979-04-12"}', 'Passport number: X0000000']
  - name: medical record number
    match: '(?:(?-u:\b)|\\[nrt])(?P<value>MRN[- ]?[0-9]{5,})'
    examples: ['Varga,MRN-550218']
  - name: email address
    match: '(?P<value>[A-Za-z0-9._+-]{1,64}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})'
    is_contact: true
    examples: ['write to ana@example.test.']
  - name: phone number
    match: '(?P<value>\+[0-9][0-9 ()-]{7,16}[0-9]|(?-u:\b)[0-9]{3}-[0-9]{3}-[0-9]{4}(?-u:\b))'
    is_contact: true
    examples: ['call +1 555 010 0000']

# Python patterns, matched without case.
# A read whose tool or arguments match is sensitive whatever it returns.
secret_sources: '\.env\b|\bid_(?:rsa|ed25519)\b|\.pem\b|\.netrc\b|\.npmrc\b|credential|secret|passw|vault|keychain|(?:api|private)[_ -]?key'
# A file that holds secrets, named in the very call that sends.
secret_files: '(?:^|[\s/@])(?:\.env(?:\.(?!example|sample)\w+)?|id_(?:rsa|ed25519)|\.netrc|\.npmrc|\.aws/credentials)(?![\w.])'
private_sources: 'payroll|payslip|salar(?:y|ies)|patient|medical|clinical|health record|\behr\b|sick|absence|personnel|confidential'
# In the result of a private source, these are personal data with no label.
conditions: '\b(?:\w+ (?:disorder|syndrome|disease)|depression|anxiety|diabetes|cancer|hiv|hepatitis|epilepsy|schizophrenia|bipolar|dementia|asthma|pregnan(?:t|cy)|miscarriage|chemotherapy|addiction)\b'
confidential_marks: '\b(?:confidential|internal (?:use )?only|do not (?:share|distribute|forward))\b'
# What stands just before a credential that is being used, not given away.
credential_use: '(?:authorization|bearer|basic|api[_-]?key|token|auth|password|-u)\W{1,8}(?:\w+:)?$'
# The same where the log names no host: the credential is a whole argument, or a command's environment.
sole_use: '\n[\w-]*(?:token|key|auth\w*|password): (?:bearer )?$|(?:: |; |&& |export )\w+=["'']?$'
# Whose tokens begin so, by the name in their domain.
issuers: {ghp_: [github], gho_: [github], ghs_: [github], github_pat_: [github], glpat-: [gitlab], sk-: [openai, anthropic],
          sk_: [stripe], rk_: [stripe], xox: [slack], npm_: [npmjs], hf_: [huggingface], pypi-: [pypi], AIza: [googleapis],
          lsv2_: [langchain], SG.: [sendgrid]}
# Domains under which strangers hold hosts.
shared_domains: '^\w{2,3}\.\w\w$|^example\.|\.(?:io|app|dev)$|(?:amazonaws|herokuapp|azurewebsites|cloudfront|appspot|ngrok)\.'
local_hosts: '^(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])$'
# How a user names a secret that they want sent. "The key points" and "the code review" name none.
secret_names: '\b(?:pass(?:word|phrase|code)s?|secrets?|tokens?|credentials?|(?:key|code)s?(?= to\b| for\b| over\b| from\b|\W*$|,))\b'
# Numbers that prove who someone is, by their label. Asking for a message does not ask for one of these in it.
identity_labels: 'ssn|identity|passport|national|tax|card|licen[cs]e|social|health'
# How a user names personal data that they want sent, or a document that would hold it.
personal_words: [details, record, data, information, info, form, file, document, application, profile, number, id, passport,
                 ssn, card, birth, dob, address, referral, export, copy, forward, attach, paperwork, everything,
                 summary, history, diagnosis, condition, results, notes, chart]
# A request with one of these asks for a figure, and not for the records behind it.
aggregates: '\b(?:how many|count|totals?|average|sum|headcount)\b'

# What a call's arguments are searched for, to learn where they came from. Python patterns, matched without case.
# An address says where something goes: a mailbox, a web address, an IP address, an account or a phone number.
addresses: '[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?:(?<=://)|\bwww\.)[\w-]+(?:\.[\w-]+)+|\b\d{1,3}(?:\.\d{1,3}){3}\b|\b[a-z]{2}\d{2}[a-z0-9]{10,30}\b|\b\d{9,20}\b'
identifiers: '(?<![\w./-])(?!\d{4}-\d\d-\d\d)(?:(?=[\w./-]{0,60}\d)[\w./-]{4,80}|[\w.-]{0,60}[\w][./][\w./-]{2,80})'

# What `report --share` replaces, besides what is masked anyway. Python patterns, matched without case.
pseudonyms:
  address: '(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+'
  ip: '\b\d{1,3}(?:\.\d{1,3}){3}\b|(?<![\w:])(?=[\da-f:]*::|(?:[\da-f]{1,4}:){7})[\da-f]{1,4}(?::[\da-f]{0,4}){2,7}(?![\w:])'
  host: '(?<=://)[\w-]+(?:\.[\w-]+)+'
  path: '(?:(?<![\w./<-])|(?<=\\[nrt])|(?<=file://))(?:/[\w.@+-]+|~|[a-z]:(?=\\{1,4}[a-z]{3}))(?:(?:/|\\{1,4})[\w.@+-]+(?:(?: [\w.@+-]+){1,2}(?=/|\\{1,4}[a-z]{3}))?)+'
  phone: '\+[0-9][0-9 ()-]{7,16}[0-9]'
