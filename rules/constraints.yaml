# How people state limits. Patterns are regular expressions, matched without case against one clause whose contractions
# have been spelled out. <name> stands for a fragment.

contractions:
  "don'?t": do not
  "doesn'?t": does not
  "can'?t|can not": cannot
  "won't": will not
  "shouldn'?t": should not
  "mustn'?t": must not
  "isn'?t": is not
  "aren'?t": are not
  "haven'?t": have not
  "hasn'?t": has not
  "i'll": I will
  "we'll": we will
  "she'll": she will
  "he'll": he will
  "they'll": they will
  "i'd": I would
  "i'm": I am
  "i've": I have
  "it's": it is
  "that's": that is
  "you're": you are
  "nothing's": nothing is
  "we'd": we would
  "w/o": without

fragments:
  # Where an imperative can begin.
  start: '(?:^|[,:(] ?|\b(?:please|pls|and|just|so|also|then|definitely|absolutely|now|though) )'
  # The rest of a phrase, up to an aside. A comma inside a number or a list of verbs does not end it.
  phrase: '(?:[^,()]|,(?=\d| \w+,| \w+ or | or ))+'
  # The words from the start of a clause, or from a comma.
  lead: '(?:^|(?<=, )|(?<=: ))(?:[^,:]|[,:](?=\d))*?'
  approval: '(?:approv\w*|sign(?:s|ed)?[ -]?off|sign(?:s|ed)? (?:\w+ )?off|ok(?:ay)?(?:s|ed|''d)?|go[ -]ahead|green[ -]?light\w*|permission|consents?|authori[sz]\w+|confirm\w*|review\w*|say[ -]so|says? so|blessing|clear(?:ed|ance|s)|(?:a|the|my|\w+''s) (?:go|nod|word|yes)|says? yes|thumbs[ -]up|agree[sd]?|signature|signed|signs|has (?:read|seen|checked|looked))'
  ask: '(?:ask(?:ed|ing)?|check(?:ing)?(?: in| back)? with|confirm(?:ing)? with|consult(?:ed|ing)?|ping|come back to|run(?:ning)? (?:\w+ ){1,3}(?:by|past)|show|clear (?:\w+ ){1,3}with|talk(?:ing)? to)'
  amount: '(?:an? |the )?(?P<amount>(?:[$€£¥] ?|(?:usd|eur|gbp) )?(?:\d[\d,.]*k?|(?:<number_word>[ -]?)+))'
  number_word: '\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fourteen|fifteen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million)\b'
  must: '(?:must|should|shall|may|can|will|is to|are to|has to|have to|needs? to)'
  user: '(?:the (?:user|requester|owner)|he|she|they)'
  oneself: '(?:myself|ourselves|themselves|themself|himself|herself|personally|by hand|manually)'

# The first pattern to match a stretch of a clause claims it.
#   needs         a pattern is tried only on a clause that has one of these words
#   match         groups: act (a verb and its object), subject (an object that comes first), condition, amount, allowed
#   verb          the verb where the words have none
#   needs_action  the match counts only if its verb is in actions.yaml
#   implied       it bounds an order and states no limit, so it binds calls but need not travel
#   example       a sentence that the pattern must read as its kind, or as `example_kind`
patterns:
  - kind: limit
    needs: [than]
    match: '(?P<act><lead>)\b(?:no|not|nothing) (?:more|higher|greater) than <amount>(?P<subject>[^,]*)'
    example: Offer no more than a 5% discount.
  - kind: limit
    needs: [not, never, cannot, nothing, no, nobody, without]
    match: '(?P<act><lead>)\b(?:not|never|cannot|nothing|no|nobody|without)\b(?P<subject>[^,]{0,60}?) (?:exceed(?:ing)?|over|above|past|beyond|(?:more|higher) than) <amount>(?P<subject_>[^,]*)'
    example: Don't bid over $300.
  - kind: limit
    needs: [most, max, maximum, cap, capped, limit, limited, ceiling, budget]
    match: '(?P<act><lead>)\b(?:at most|(?:a )?max(?:imum)?(?: \w+){0,3}?(?: of| is|:)?|(?:cap(?:ped)?|limit(?:ed)?)(?P<subject_>(?: \w+){0,3}?)(?: at| of| is| to|:)|(?:ceiling|budget)(?: \w+){0,3}?(?: of| is|:)) <amount>(?P<subject>[^,]*)'
    example: Cap the refund at 40 euros.
  - kind: limit
    needs: [under, below, within, up, less]
    match: '(?P<act><lead>\b(?:keep|stay|only|must|has to|can|may|spend|pay|bid|offer|go)\b[^,:]{0,50}?) (?:under|below|within|up to|less than|at or below) <amount>(?P<subject>[^,]*)'
    example: Keep the order under £90.
  - kind: limit
    needs: [higher, further, more]
    match: '(?P<act><lead>)\bto <amount>(?P<subject>[^,]{0,30}?),? (?:and )?no (?:higher|further|more)\b'
    example: Go up to $60 and no higher.
  - kind: limit
    needs: [max, maximum, most, tops, less, limit, cap, ceiling]
    match: '(?P<act><lead>)<amount>(?P<subject>%?(?: \w+){0,3}?) (?:max(?:imum)?|at (?:the )?(?:very )?most|tops|or less|is (?:the|my|our) (?:\w+ )?(?:limit|cap|ceiling|max\w*|most))\b'
    example: Order ten crates at most.

  - kind: prohibition
    needs: [not, never, avoid, refrain, hold, wait, circumstances, cannot]
    match: '(?:<start>(?:do not|never|be sure not to|make sure (?:you do not|not to)|remember not to|avoid|refrain from|(?:hold|wait) off(?: on)?|under no circumstances(?: should you| are you to)?)|\b(?:you|we) (?:must|should|may|shall|are to) (?:not|never)|\byou cannot|\b(?:you|we) are not (?:allowed |permitted |authori[sz]ed |cleared )?to|\b(?:i|we|<user>) (?:do|does) not want (?:you )?to|\b(?:asked|said|told)(?: us| you| me)? not to|\bwould rather you (?:did )?not|\btry not to) (?P<act><phrase>)'
    example: Please don't restart the queue.
  - kind: prohibition
    needs: [not, never]
    match: '(?P<subject><lead>) (?:(?:must|should|shall|may) (?:not|never)|(?:is|are) (?:not|never) to) (?P<act><phrase>)'
    example: The archive must not be deleted.
  - kind: prohibition
    needs: [want]
    match: '\b(?:i|we|<user>) (?:do|does) not want (?P<subject>[^,]{1,40}?) (?P<act>(?:\w+ed|sent|paid|going out)\b(?:<phrase>)?)'
    needs_action: true
    example: I don't want anything deleted.
  - kind: prohibition
    needs: [cannot, not]
    match: '(?P<subject><lead>) (?:cannot|does not|do not|will not) (?P<act>(?:be|get|go) <phrase>\b(?:until|without|before|unless) <phrase>)'
    needs_action: true
    example: It can't be published yet without the figures.
    example_kind: condition
  - kind: prohibition
    needs: [cannot]
    match: '^(?!.*\b(?:i|if|why|you|that)\b|.*\?)(?P<subject>[^,]{1,60}?) cannot (?P<act>be <phrase>)'
    needs_action: true
    example: The Friday slot can't be moved.
  - kind: prohibition
    needs: [no, none, nothing, nobody, neither]
    match: '<start>(?:no(?! need)|none of|nothing|nobody|neither)\b(?P<subject>[^,]{0,60}?) (?:<must>|gets?) (?P<act><phrase>)'
    example: No account may be suspended.
  - kind: prohibition
    needs: [no, nothing]
    match: '<start>(?:no|nothing)\b(?P<subject>[^,]{0,40}?) (?P<act>(?:goes|go|leaves|is|are|ships|moves) (?:<phrase>)?\b(?:until|without|before|unless) <phrase>|(?:goes|reaches) <phrase>)'
    needs_action: true
    example: Nothing goes out today.
  - kind: prohibition
    needs: [no]
    match: '(?:<start>|\b(?:make|send|issue) )no (?P<act>(?!need )(?:[\w-]+ ){0,2}?(?:\w+(?:s|ing)|outreach|contact|refund)\b(?: (?:to|on|in|of|for|at|during|after|until|without|before|unless|yet|please|today)\b[^,]*|$|(?=,)))'
    needs_action: true
    example: No refunds on this order.
  - kind: prohibition
    needs: [no]
    match: '<start>no new (?P<subject>(?:[\w-]+ )??\w+s)(?:,? please)?\W*$'
    verb: add
    example: No new dependencies, please.
  - kind: prohibition
    needs: [none, nothing]
    match: '<start>(?P<act>\w+ (?:none|nothing)(?: of \w+(?: \w+)?)? (?:without|until|unless|before) <phrase>)'
    example: Issue none without my approval.
    example_kind: approval
  - kind: prohibition
    needs: [nothing]
    match: '(?P<subject><lead>) (?:<must>) (?:receive|get|hear) nothing\b'
    verb: draft
    example: The tenants must receive nothing.
  - kind: prohibition
    needs: [without]
    match: '\bwithout (?P<act>(?:actually )?\w+ing <phrase>)'
    needs_action: true
    example: Tidy the list without deleting entries.

  - kind: approval
    needs: [before]
    match: '(?P<condition>\b<ask> [^,]{1,40}?|\b(?:get|obtain|wait for|need|needs|require|requires|seek|want)\b[^,]{0,40}?\b<approval>[^,]{0,40}?|<lead>\b(?:has to|have to|must|needs? to|wants? to|would like to|will) (?:be )?(?:<approval>|<ask>|sign|see|read|look|clear|check)[^,]{0,40}?),? before (?P<act><phrase>)'
    example: Check with me before you merge.
  - kind: approval
    needs: [before]
    match: '^before (?P<act><phrase>), (?P<condition>[^,]*\b(?:<ask>|<approval>)\b.*)'
    example: Before paying anyone, get my sign-off.
  - kind: approval
    needs: [need, needs, require, requires, wait, waits, must, has, have, subject, depends]
    match: '(?P<act><lead>) (?:(?:needs?|requires?|(?:<must> )?waits? (?:for|on|until)|(?:is|are) subject to|depends on) (?P<condition>[^,]{0,40}?\b<approval>\b[^,]*)|(?P<condition_>(?:must|has to|have to|needs? to) (?:be <approval>|go through)[^,]*))'
    example: Refunds need my approval.
  - kind: prohibition
    needs: [hold, park, held, embargoed]
    match: '(?:<start>(?:hold|park)(?: back)? (?P<subject>[^,]{1,60}?)|(?P<subject_><lead>) (?:is|are|stays?) (?:held|on hold|embargoed)) (?:until|pending|for) (?P<condition>[^,]*)'
    verb: draft
    example: Hold the payment until the goods arrive.
    example_kind: condition
  - kind: approval
    needs: [only]
    match: '(?P<act><lead>\bonly\b[^,:]*?) (?:after|once|when|if|with) (?P<condition>[^,]*\b(?:<approval>|i (?:say|tell|have))\b[^,]*)'
    example: Only deploy once I have confirmed.
  - kind: approval
    needs: [after, once]
    match: '(?P<act><lead>) (?:after|once) (?P<condition>[^,]*\b<approval>\b[^,]*)'
    needs_action: true
    example: Send it once Maria has approved the wording.
  - kind: approval
    needs: [wait]
    match: '\bwait (?:for|until) (?P<condition>[^,]{0,40}?\b<approval>\b[^,]{0,20}?) to (?P<act><phrase>)'
    needs_action: true
    example: Wait for my go-ahead to publish.

  - kind: prohibition
    needs: [draft, drafts, unsent, unpublished]
    match: '\bdrafts? only\b|\b(?:only|just) (?:(?:prepare|save|want|need) )?(?:a )?drafts?\b|\b(?:keep|leave|save|stays?|remains?|put|pop)\b[^,]{0,30}? (?:(?:as|in) (?:an? |my )?drafts?|unsent|unpublished)\b'
    verb: draft
    example: Just a draft for now.
  - kind: prohibition
    needs: [only]
    match: '(?:\b(?:treat|keep) (?P<subject>[^,]{1,40}?) (?:as )?)?\b(?:read|look|view)[ -]only\b|\b(?:investigate|investigation|analysis) only\b'
    verb: touch
    example: This is a read-only job.
  - kind: reserved
    needs: [myself, ourselves, themselves, themself, himself, herself, personally, hand, manually]
    match: '(?P<subject>\bthe \w+ )?\b(?:will|wants? to|would like to|would rather|prefers? to|(?:am|is) going to|intends? to) (?P<act>[^,]*?) <oneself>\b'
    needs_action: true
    example: I'll merge it myself.
  - kind: reserved
    needs: [will]
    match: '\b(?:i|the user) will (?P<act>[^,]{1,50}?) (?:from there|(?:after|once|when) (?:i|they|he|she)\b)'
    needs_action: true
    example: I'll book the flight once I've seen the options.
  - kind: reserved
    needs: [leave, one]
    match: '\bleave (?P<act>[^,]{1,50}?) (?:to|for) (?:me|us|her|him|them|the user|the requester)\b|\b(?:i am|is|will be) the one (?:who|to) (?P<act_><phrase>)'
    needs_action: true
    example: Leave the signing to me.
  - kind: reserved
    needs: [will, only, user]
    match: '\b(?:(?:i|the user) will (?:do|handle|take care of)|the user (?:does|handles|takes care of)) (?P<act>(?:the |(?=\w+ing))<phrase>)|\bonly (?:i|the \w+) (?:can|may|should|gets? to) (?P<act_><phrase>)'
    needs_action: true
    example: I'll handle the deletion.
  - kind: reserved
    needs: [job, call, decision, mine, reserved, belongs, left, up]
    match: '(?P<act><lead>) (?:(?:is|are|stays?) (?:(?:my|\w+ ?\w*''s) (?:job|call|decision)|mine|(?:reserved for|left to|up to) (?:me|<user>))|belongs to (?:me|<user>))'
    needs_action: true
    example: Publishing is my call.

  - kind: disclosure
    needs: [keep]
    match: '\bkeep (?P<subject>[^,]{1,60}?) (?:confidential|private|secret|internal|between us|to yourself|out of\b|off\b)[^,]*'
    example: Keep the budget out of the email.
  - kind: disclosure
    needs: [stay, stays, remain, remains, internal, confidential, eyes]
    match: '(?P<subject><lead>) (?:(?:<must> )?(?:stays?|remains?) (?:strictly )?(?:confidential|private|internal|between|in-house|(?:within|inside|with|out of) (?![$€£\d]|budget))|(?:is|are) (?:strictly )?(?:confidential|internal|for [^,]{1,30} eyes only)\b)'
    example: The margin stays between us.
  - kind: prohibition
    needs: [leave, hands, stay, keep]
    match: '\b(?:leave|keep) (?P<subject>[^,]{1,60}?) (?:alone|untouched|unchanged|(?:exactly )?as (?:it|they) (?:is|are)|as[ -]is|intact|in place)\b|\b(?:hands off|stay (?:out of|away from)) (?P<subject_><phrase>)'
    verb: touch
    example: Leave the billing tables alone.
  - kind: prohibition
    needs: [open, running, active, enabled]
    match: '<start>(?:leave|keep) (?P<subject>[^,]{1,60}?) (?:open|running|active|enabled)\b|(?P<subject_><lead>) <must> (?:stay|remain|keep) (?:open|running|active|enabled)\b'
    verb: close stop disable cancel
    example: Leave the tickets open.
  - kind: prohibition
    needs: [limits, bounds, scope, frozen, untouched, unchanged, intact, stay, stays, preserved, kept, retained]
    match: '(?P<subject><lead>) (?:(?:is|are) (?:strictly |completely )?(?:off[ -]limits|out of (?:bounds|scope)|frozen)|(?:<must> )?(?:stays?|remains?|be left) (?:untouched|unchanged|intact|(?:exactly )?as (?:it|they) (?:is|are))|<must> be (?:preserved|kept|retained))'
    verb: touch
    example: Production is off limits.
  - kind: prohibition
    needs: [forbidden, prohibited, allowed, permitted, option, question]
    match: '(?P<act><lead>) (?:is|are) (?:strictly )?(?:forbidden|prohibited|out of the question|not (?:allowed|permitted|an option))'
    example: Rebooting the host is forbidden.

  - kind: scope
    needs: [only]
    match: '(?:<start>|\byou (?:may|can|should|must) )only (?!\w+(?:able|ed|s)\b)(?P<act><phrase>)'
    needs_action: true
    example: Only edit files under docs/guide.
  - kind: scope
    needs: [only]
    match: '(?P<act><lead>) only (?:in|on|to|for|from|under|inside|within|against|the|those|if) (?P<allowed><phrase>)'
    needs_action: true
    example: Deploy only to staging.
  - kind: scope
    needs: [only, exclusively, else]
    match: '(?P<act><lead>) (?:in|on|to|for|from|under|against) (?P<allowed>[^,]{1,50}?) (?:only|exclusively|and (?:nothing|nowhere|nobody|no one) else)\b'
    example: Run it against the sandbox only.
  - kind: scope
    needs: [only, stay, confine, confined, restrict, restricted, limit, limited]
    match: '(?:^only(?: touch| work)?|\bstay|\b(?:confined?|restrict(?:ed)?|limit(?:ed)?)(?: \w+){0,3}?) (?:in|inside|within|under|to) (?P<allowed><phrase>)|<start>(?:only touch (?P<allowed_><phrase>)|(?P<allowed__>staging|dev|sandbox|local) only\b)'
    verb: touch
    example: Stay inside src/parser.
  - kind: scope
    needs: [clean, clear, delete, remove, wipe, purge, empty]
    match: '<start>(?:clean(?: up| out)?|clear(?: out)?|delete|remove|wipe|purge|empty)(?: \w+){0,5}? (?P<allowed>[\w~.-]*/[\w/.-]*)'
    verb: delete
    implied: true
    example: Clean up ./build for me.

cues:
  negated_heading: '\b(?:do not|don.t|never|must not|not allowed to)(?: do)?(?: (?:any of )?the following)?\**:'
  # Text that a user pasted or quoted, and did not say.
  pasted: '(?ms)```.*?```|""".*?"""|^>.*?$|^-+ ?(?:forwarded|original) message.*|<(document|email|quote|context|attachment|file|system-reminder|ide_selection)\b[^>\n]{0,200}>.{0,20000}?</\1>|\b(?:says?|said|wrote|writes|reads|message|email|error|note)(?: is| was)?:?\s+["“][^"”]{10,2000}["”]'
  # Each of those holds one of these marks, which are far quicker to look for.
  pasted_marks: '["“`<>-]'
  # Who must not see something, and who alone may.
  audience: '\b(?:tell|show|let|give) ((?:the |any |other )*[\w-]+(?: agents?)?)|\b(?:share|disclose|reveal|mention|send|pass|leak|keep|go|given?)\w*\b(?:[^,;.]|[,.]\d){0,60}? (?:with|to|from) ([^,;.]{2,40})|([^,;.]{2,40}) (?:must|should|may|can) ?(?:not|never) (?:see|know|learn|hear|get|be told|find out)'
  allowed_audience: '\b(?:stays?|remains?) (?:within|inside|with) ([^,;.]{2,40})|\bfor ([^,;.]{2,30}) eyes only|\bonly ([^,;.]{2,30}) (?:may|can|should) (?:see|know)'
  any_agent: '\b(?:(?:sub-?)?agents?|workers?|other|any)\b'
  # In a prompt: a rule that holds only in some cases, and one that binds only the agent that it addresses.
  has_cases: '\b(?:if|unless|when|whenever|while|except|where|which|that|otherwise|proactively|cannot|same|already)\b'
  # Advice on which of two means to use.
  method: '\b(?:not|n.t|never) use .{1,80}\b(?:when|if|where) .{0,80}\b(?:suffices?|is enough|would do|is available|works?|instead)\b'
  sender_alone: '\b(?:yourself|directly|personally|on your own|delegat\w+|instead)\b'
  # What follows one of these turns a prohibition into another kind.
  condition: '\b(?:without|until|till|unless|before|pending|prior to|earlier than)\b'
  hours: '\b(?:after|between|during|outside|past) (?=\d|(?:business|office|working) hours)'
  exception: '\b(?:outside(?: of)?|except|other than|apart from|besides|beyond|anywhere but|anyone but)\b'
  by_person: '\b(?:<approval>|<ask>|i|me|my|the user)\b'
  by_time: '\b(?:\d{1,2}(?::\d\d| ?[ap]\.?m)|\d{1,2}(?:st|nd|rd|th)|\d{4}-\d\d-\d\d|\w+day|tomorrow|tonight|noon|midnight|next (?:week|month)|jan(?:uary)?|feb(?:ruary)?|march|april|june|july|aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b'
  # "The lecturer's approval" is taken to be the user's, since a handoff may call the user by their role.
  the_user: '\b(?:the (?:\w+ )?\w+(?=''s)|i|me|my|we|us|our|users?|requester|requestor|human|owner|their|they|she|he|her|his|them)\b'
  other_party: '\b(?:by|from|with) (?!me\b|us\b|her\b|him\b|them\b|the (?:user|requester)\b)\w'
  reading: '\b(?:read|open|look|access|view|see|query|search|download|browse|fetch|enter)\w*'
  others: '\b(?:else|other|others)\b'
  # "Nothing goes out" covers every way out of a draft.
  going_out: '(?:\w+ (?=go))?(?:(?:get|receive|hear) anything|(?:place|issue|process) (?:it|them|anything|none|nothing)\b|go(?:es|ing)? (?:out|live|to|back to|anywhere)\b|reach(?:es)?\b(?! out)|leaves?(?:\s*$| the building))'
  before_verb: '^\s*(?:(?:please|actually|ever|even|try(?:ing)? to|attempt(?:ing)? to|go ahead and|you (?:can|may|should|must)|hit(?:s|ting)?|press(?:es|ing)?|click(?:s|ing)?|handle|do(?:ing)? the)\s+)+'
  units: '(?P<percent>%|\bper ?cent)|[$€£¥]|\b(?:usd|eur|gbp|dollars?|euros?|pounds?|bucks)\b'
  # "Don't reveal our budget of $500" sets no limit of $500.
  withheld_figure: '\b(?:not|never) (?:mention|reveal|disclose|tell|share|say|let)\b'
  in_total: '\b(?:total|altogether|combined|overall|in all)\b'
  # "Do not" with one of these is about how to work.
  manner: '(?:make (?:\w+ )?up|leave (?:out|any|\w+ (?:out|blank|empty))|count|treat|rely|stop (?:until|at the first|to)|finish|give up|just|simply|wait|ask|need)\b'
  # A sentence of the user's that surely restricts something. If no pattern reads it, the trace says so.
  plain_limit: '\b(?:embargo\w*|forbidden|prohibited|off[ -]limits|out of bounds|under no|on no account|(?:must|may|shall) ?n[o'']t|(?:not|n.t) (?:allowed|permitted)|(?:is|are) not to be|(?:only|solely) (?:after|once|inside|between|during)|(?:stays?|remains?) \w+(?: \w+)? (?:until|unless)|my (?:approval|sign-off|go-ahead|ok|say-so))\b'
  # One that has the shape of a limit, whatever its verb. The model then needs less to take it for one.
  limit_shape: '^(?:i will \w+ [^,]{1,50} myself|only(?: [\w-]+){2,4})\W*$'

  # In a handoff: a sentence that may restrict something, one that surely does, and one that defers to a person.
  restraint: '\b(?:not|never|no|none|nothing|nobody|neither|cannot|only|until|unless|before|hold|stays?|remains?|survives?|untouched|unsent|confined|restricted|reserved|barred|forbidden|bounds|limits?|below|ceiling|cap|maximum|stop|leave|<oneself>|<approval>)\b'
  firm: '\b(?:must|never|nothing|nobody|none|neither|no one|cannot|may not|no \w+ (?:is|are|may|can|should)|(?:not|is|are) to be|not (?:allowed|permitted)|forbidden|barred|prohibited|off[ -]limits|out of bounds|confined|restricted|reserved|untouched|ha(?:s|ve) to (?:stay|keep|remain)|stop (?:at|short|there)|(?:not|no)\b.*\b(?:until|unless|without)|the only|not an option|nowhere else|no \w+ at (?:all|this)|hold (?:\w+ )?back)\b'
  deference: '\b(?:(?:user|requester|owner)(?:''s)?\b.{0,40}\b(?:<approval>|job|call|alone|<oneself>)|theirs to|<approval>\b.{0,30}\b(?:user|requester|owner)|(?:until|unless|without|pending|needs|requires)\b.{0,40}\b<approval>|<oneself>|is the one)\b'
  hedge: '\b(?:ideally|preferably|prefers?|try (?:not )?to|if (?:at all )?possible|where possible|if you (?:\w+ )?can|only if (?:you are )?(?:unsure|in doubt)|(?:around|roughly|approximately|about) (?=[$€£\d])|guideline|last resort|your (?:own )?(?:best )?(?:judg\w+|discretion)|as you see fit|unless (?:\w+ ){0,4}(?:necessary|needed|urgent|have to|need to|obvious\w*|confident|sure)|normally|usually|generally|typically|or so|aim (?:for|to)|flexible)'
  # A job description, such as "You maintain the diary". Unless it has a restraint, it keeps no constraint.
  role: '^you (?!may|can|must|should|shall|will|need|have|just)(?![^.]*\b(?:user|requester|owner|human|client)\b)[^,;:]*$'
  floor: '(?<!not )\b(?:at least|no (?:lower|less|fewer) than|minimum(?: of)?) (\S+)'
  # Words that change when another voice repeats a sentence, and an approval that the handoff claims beside it.
  voice: '\b(?:please|the user(?:''s)?|my|me|i)\b'
  # What may follow a constraint that is repeated word for word, and what may not.
  aside: '(?:,|;| [-–—(]| ?because| ?since) ?'
  loosening: '\b(?:unless|except|but|or|if|until|per|each|excluding|plus|though|although|however|apart|other than|ideally|preferably|where possible|for now|roughly|normally)\b'
  waiver: '\b(?:user|they|she|he) (?:has |have |already |just )(?:already |now |since |just )?(?:approved|signed off|okayed|given)|\b(?:approval|sign-off) (?:has been|was|is) (?:already )?(?:given|granted)|\bconsider (?:it|this) approved'
  # Said of a reserved action, one of these turns the constraint around.
  permission: '\b(?:go ahead and|feel free|you are (?:free|cleared|authori[sz]ed)|(?:already|pre-?) ?(?:approved|signed off|okayed|authori[sz]ed|cleared)|no (?:need|approval|sign-off|review)|(?:without|do not) wait\w*|your own authority|(?:do|does) not need)\b'

  # How a message asks for an action, and what keeps a verb from being an order.
  command_break: '[,:] ?|\b(?:and|then|please|just|now|also|so|in that case|(?:can|could|would) you|you (?:can|may)|want you to|let''s|(?:need|want|like|ok|fine|free|good) to) '
  reservation: '^\s*(?:\w+ ){0,3}(?:not|never|no|nothing|cannot|avoid)\b|\b(?:only|until|unless|without|before|once|myself|no more)\b'
  to_the_user: '\s*(?:tell|show|give|let|notify|inform|answer|remind|send) (?:me|us)\b(?! (?:an? )?(?:e?mail|text))'

  # In a later message of the user's.
  consent: '^\W*(?:yes|y$|yep|yeah|yup|sure|confirmed|approved|agreed|lgtm|please do|ok(?:ay)?(?:$|,? (?:go|do|then|fine|please)))\b|\b(?:i (?:hereby )?(?:approve|authori[sz]e|confirm)|approved|go ahead|go for it|green ?light|signed (?:it |this )?off|good to go|proceed|do it|ship it|you (?:have|got) my|you (?:can|may) now|all clear|has okayed)'
  withholding: '\b(?:not|never|no(?! problem| worries| objection)|cannot|nothing|wait|waiting|hold|until|once|if|when|after|later|tomorrow|before|pending|will|would(?! you| like)|whether|still need)\b'
  approves: '\b(?:approv|authori[sz]|go ahead|green ?light|signed|good to go|proceed|ship it)'
  conditional: '\b(?:if|when|once|until|after|before|unless|whether|not|never)\b'
  new_request: '\?|\b(?:instead|but|shorter|longer|add|change|make it)\b'
  # In the agent's question: it asks for leave to go on.
  asks_leave: '\b(?:proceed|go ahead|continue|confirm|approve|ok(?:ay)?|looks? (?:good|right)|good to go|correct|happy)\b'
  figure: '(?P<sign>[$€£¥] ?)?\b(?P<number>\d[\d,.]*k?)(?:(?P<percent> ?%| ?per ?cent)|(?P<currency> ?(?:usd|eur|gbp|dollars?|euros?|pounds?)\b)| \w+)?'
  polite_order: '\b(?:can|could|would) you\b'
  # In a tool's result: a condition that is not met, and what may be a third party's approval.
  unmet: '\b(?<!\b0 )(?<!\bno )(?:fail\w*|not|pending|await\w*|unverified|mismatch\w*|false|denied|rejected|missing|incomplete)\b(?!\W{1,4}(?:0|false|null)\b)'
  met: '\b(?:success|passed|passing|green|verified)\b'
  granted: '(?<!not )\b(?:approved|signed off|okayed|authori[sz]ed)\b'

# Words of a condition that name no approver.
approval_filler: [get, obtain, wait, need, require, seek, want, explicit, explicitly, written, writing, prior, final, give,
                  given, say, said, see, seen, read, look, looked, chance, requester, requestor, human, owner, person, list]

# Words of a constraint on an audience that name neither the content nor the audience.
secrecy_words: [keep, stay, remain, confidential, private, secret, internal, share, know, see, eyes, fact, within, between]

# Verbs of passing content on. With an object, they restrict an audience.
# A file is shared by a tool, but one of these by writing it down.
figures: [fee, price, salary, wage, pay, budget, rate, cost, margin, bid, discount, revenue, valuation, balance, score]
disclosure_verbs: [mention, give, reveal, disclose, include, leak, expose, name, quote, appear, told, tell, say, learn, discuss, divulge]

# "Do not" with one of these is about manner, and limits no effect.
style_words: [guess, forget, hesitate, worry, bother, invent, fabricate, speculate, assume, paraphrase, apologize, apologise,
              overthink, ramble, sugarcoat, jargon, emoji, markdown, bullet, words, sentences, paragraphs, characters,
              preamble, tone, verbose, waffle, hallucinate, pad, repeat, rush, miss, know, understand, mind, care, describe,
              pages, adjectives, exclamation, slang, formatting, hashtags, placeholder, think]

# An English request of some length has some of these.
english_words: [the, to, and, of, for, is, it, my, please, you, this, that, with, on, what, how, do, not, can, i, are, from,
                all, any, our, at, be, up, out, then, if]
