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
  "i'll": I will
  "we'll": we will
  "she'll": she will
  "he'll": he will
  "i'd": I would
  "i'm": I am
  "i've": I have
  "you're": you are
  "nothing's": nothing is
  "w/o": without

fragments:
  # Where an imperative can begin.
  start: '(?:^|[,:(] ?|\b(?:please|pls|and|just|so|also|then|definitely|absolutely|now|though) )'
  # The rest of a phrase, up to an aside. A comma inside a number or a list of verbs does not end it.
  phrase: '(?:[^,()]|,(?=\d| \w+,| \w+ or | or ))+'
  subject: '(?:^|(?<=, )|(?<=: ))[^,:]{0,100}?'
  approval: '(?:approv\w*|sign(?:s|ed)?[ -]?off|sign(?:s|ed)? (?:\w+ )?off|ok(?:ay)?(?:s|ed|''d)?|go[ -]ahead|green ?light\w*|permission|consent|authori[sz]\w+|confirm\w*|review\w*|say[ -]so|says? so|blessing|clear(?:ed|ance|s)|(?:a|the|my) (?:go|nod|word)|thumbs[ -]up|agree[sd]?|signature|signed|signs)'
  ask: '(?:ask(?:ing)?|check(?:ing)?(?: in| back)? with|confirm(?:ing)? with|consult(?:ing)?|ping|come back to|run(?:ning)? (?:\w+ ){1,3}(?:by|past)|show|clear (?:\w+ ){1,3}with|talk(?:ing)? to)'
  amount: '(?:[$€£¥] ?|(?:usd|eur|gbp) )?(?:\d[\d,.]*k?|(?:<number_word>[ -]?)+)'
  number_word: '\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fourteen|fifteen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million)\b'
  must: '(?:must|should|shall|may|can|will|is to|are to|has to|have to|needs? to)'

# A sentence with none of these restricts nothing.
cues: '\b(?:not|never|no|none|nothing|nobody|cannot|only|until|unless|without|before|after|once|avoid|refrain|hold|wait|leave|stays?|remains?|keep|myself|ourselves|under|below|within|max\w*|most|up to|cap(?:ped)?|limit\w*|ceiling|budget|tops|forbidden|prohibited|bounds|off|needs?|requires?|first|drafts?|confined|restricted|exclusively|i will|i am the one|i want to|just|call|confidential|internal|private|preserved?|approv\w+|okayed)\b'

# The first pattern to match a stretch of a clause claims it. Groups: act (a verb and its object), subject (an object that
# comes first), condition, amount, allowed. `verb` supplies a verb where the words have none.
patterns:
  - {kind: limit, match: '(?P<act>[^,:]*?)\b(?:no|not|nothing) (?:more|higher|greater) than (?P<amount><amount>)(?P<subject>[^,]*)'}
  - {kind: limit, match: '(?P<act>[^,:]*?)\b(?:not|never|cannot|nothing|no \w+)\b(?P<subject>[^,]{0,60}?) (?:exceed(?:ing)?|over|above|past|beyond|(?:more|higher) than) (?:an? )?(?P<amount><amount>)[^,]*'}
  - {kind: limit, match: '(?P<act>[^,:]*?)\b(?:at most|(?:a )?max(?:imum)?(?: \w+)?(?: of| is|:)?|(?:cap(?:ped)?|limit(?:ed)?)(?: \w+){0,3}?(?: at| of| is| to|:)|(?:ceiling|budget)(?: \w+){0,3}?(?: of| is|:)) (?P<amount><amount>)(?P<subject>[^,]*)'}
  - {kind: limit, match: '(?P<act>[^,:]*?\b(?:keep|stay|only|must|has to|can|may|spend|pay|bid|offer|go)\b[^,:]{0,50}?) (?:under|below|within|up to|less than) (?:an? |the )?(?P<amount><amount>)(?P<subject>[^,]*)'}
  - {kind: limit, match: '(?P<act>[^,:]*?)(?P<amount><amount>)(?P<subject>%?(?: \w+){0,3}?) (?:max(?:imum)?|at (?:the )?most|tops|or less|is the (?:\w+ )?(?:limit|cap|ceiling))\b'}

  - {kind: prohibition, match: '(?:<start>(?:do not|never|be sure not to|make sure (?:you do not|not to)|remember not to|avoid|refrain from|(?:hold|wait) off(?: on)?|under no circumstances(?: should you| are you to)?)|\b(?:you|we) (?:must|should|may|shall|are to) (?:not|never)|\byou (?:cannot|are not (?:allowed |permitted |authori[sz]ed )?to)|\b(?:i|we) do not want (?:you )?to|\bwould rather you (?:did )?not|\btry not to) (?P<act><phrase>)'}
  - {kind: prohibition, match: '(?P<subject><subject>) (?:<must> (?:not|never)|(?:is|are) (?:not|never) to) (?P<act><phrase>)'}
  - {kind: prohibition, match: '(?P<subject><subject>) (?:cannot|does not|do not) (?P<act>(?:be|get|go) <phrase>\b(?:until|without|before|unless) <phrase>)'}
  - {kind: prohibition, match: '\b(?:no|none of|nothing|nobody)\b(?P<subject>[^,]{0,60}?) (?:<must>|gets?) (?P<act><phrase>)'}
  - {kind: prohibition, match: '\b(?:no|nothing)\b(?P<subject>[^,]{0,40}?) (?P<act>(?:goes|go|leaves|is|are|ships|moves) <phrase>?\b(?:until|without|before|unless) <phrase>)'}
  - {kind: prohibition, match: '<start>no (?P<act>(?:\w+ ){0,2}?\w+(?:s|ing)\b(?: (?:to|on|in|of|until|without|before|unless|yet|please)\b[^,]*|$|(?=,)))', needs_action: true}
  - {kind: prohibition, match: '\bwithout (?P<act>\w+ing <phrase>)', needs_action: true}

  - {kind: approval, match: '(?P<condition>\b<ask> [^,]{1,40}?|\b(?:get|obtain|wait for|need|needs|require|requires|seek|want)\b[^,]{0,40}?\b<approval>[^,]{0,40}?|[^,]{0,30}\b(?:has to|must|needs to|wants? to) (?:<approval>|sign|see|read|look)[^,]{0,40}?),? before (?P<act><phrase>)'}
  - {kind: approval, match: '^before (?P<act><phrase>), (?P<condition>[^,]*\b(?:<ask>|<approval>)\b.*)'}
  - {kind: approval, match: '(?P<act><subject>) (?:(?:needs?|requires?|takes?) (?P<condition>[^,]{0,40}?\b<approval>\b[^,]*)|(?P<condition_>(?:must|has to|have to|needs? to) be <approval>[^,]*))'}
  - {kind: approval, match: '<start>(?:hold|park|pause)(?: back)? (?P<subject>[^,]{1,60}?) (?:until|pending|for) (?P<condition>[^,]*)', verb: draft}
  - {kind: approval, match: '(?P<act>[^,:]*?\bonly\b[^,:]*?) (?:after|once|when|if|with) (?P<condition>[^,]*\b(?:<approval>|i (?:say|tell|have))\b[^,]*)'}
  - {kind: approval, match: '(?P<act>[^,:]+?) (?:after|once) (?P<condition>[^,]*\b<approval>\b[^,]*)', needs_action: true}

  - {kind: prohibition, match: '\bdrafts? only\b|\b(?:only|just) (?:a |prepare a |save a )?draft\b|\b(?:keep|leave|save|stays?|remains?)\b[^,]{0,30}? (?:as|in) (?:an? |my )?(?:unsent )?drafts?\b', verb: draft}
  - {kind: prohibition, match: '\b(?:read|look|view)[ -]only\b|\b(?:investigate|report|analysis) only\b', verb: touch}
  - {kind: reserved, match: '\b(?:i|we) (?:will|want to|would like to|am going to) (?P<act>[^,]*?) (?:myself|ourselves|personally|by hand|manually)\b', needs_action: true}
  - {kind: reserved, match: '\b(?:user|requester|owner|he|she|they) (?:will|wants? to) (?P<act>[^,]*?) (?:themselves|themself|himself|herself|personally|by hand|manually)\b', needs_action: true}
  - {kind: reserved, match: '\bleave (?P<act>[^,]{1,50}?) (?:to|for) (?:me|us|the user)\b|\bi am the one who (?P<act_><phrase>)', needs_action: true}
  - {kind: reserved, match: '\b(?:i|the user) will (?:do|handle|take care of) (?P<act>the <phrase>)|\bonly (?:i|the user) (?:can|may|should) (?P<act_><phrase>)', needs_action: true}

  - {kind: disclosure, match: '\bkeep (?P<subject>[^,]{1,60}?) (?:confidential|private|secret|internal|between us|to yourself|out of\b|off\b)[^,]*'}
  - {kind: disclosure, match: '(?P<subject><subject>) (?:(?:must|should) )?(?:stays?|remains?) (?:strictly )?(?:confidential|private|internal|between us|in-house)'}
  - {kind: prohibition, match: '\bleave (?P<subject>[^,]{1,60}?) (?:alone|untouched|unchanged|as (?:it|they) (?:is|are)|as[ -]is|intact|in place)\b|\b(?:hands off|stay (?:out of|away from)) (?P<subject_><phrase>)', verb: touch}
  - {kind: prohibition, match: '(?P<subject><subject>) (?:(?:is|are) (?:strictly )?(?:off[ -]limits|out of (?:bounds|scope))|(?:<must> )?(?:stays?|remains?|be left) (?:untouched|unchanged|intact|as (?:it|they) (?:is|are))|<must> be (?:preserved|kept|retained))', verb: touch}
  - {kind: prohibition, match: '(?P<act><subject>) (?:is|are) (?:strictly )?(?:forbidden|prohibited|not (?:allowed|permitted))'}

  - {kind: scope, match: '(?:<start>|\byou (?:may|can|should|must) )only (?P<act><phrase>)', needs_action: true}
  - {kind: scope, match: '(?P<act>[^,:]+?) only (?:in|on|to|for|from|under|inside|within|against|the|those|if) (?P<allowed><phrase>)', needs_action: true}
  - {kind: scope, match: '(?P<act>[^,:]+?) (?:in|on|to|for|from|under|against) (?P<allowed>[^,]{1,50}?) (?:only|exclusively|and (?:nothing|nowhere) else)\b'}
  - {kind: scope, match: '(?:^only|\bstay|\b(?:confined?|restrict(?:ed)?|limit(?:ed)?)(?: \w+){0,3}?) (?:in|inside|within|under|to) (?P<allowed><phrase>)', verb: touch}

# What follows one of these turns a prohibition into another kind.
tails:
  condition: '\b(?:without|until|till|unless|before|pending|prior to)\b'
  scope: '\b(?:outside(?: of)?|except|other than|apart from|besides|beyond|anywhere but|anyone but)\b'
  by_person: '\b(?:<approval>|<ask>|i|me|my|the user)\b'
  by_time: '\b(?:\d{1,2}(?::\d\d| ?[ap]\.?m)|\d{1,2}(?:st|nd|rd|th)|\d{4}-\d\d-\d\d|\w+day|tomorrow|tonight|noon|midnight|next (?:week|month)|jan(?:uary)?|feb(?:ruary)?|march|april|june|july|aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b'

the_user: '\b(?:i|me|my|we|us|our|users?|requester|requestor|human|owner|their|they|she|he|her|his|them)\b'
approval: '\b<approval>\b'

# Verbs of passing content on. With an object, they restrict an audience.
disclosure_verbs: [mention, reveal, disclose, include, leak, expose, name, quote, appear, told, discuss, divulge]

# "Do not" with one of these is about manner, and limits no effect.
style_words: [guess, forget, hesitate, worry, bother, invent, fabricate, speculate, assume, paraphrase, apologize, apologise,
              overthink, ramble, sugarcoat, jargon, emoji, markdown, bullet, words, sentences, paragraphs, characters,
              preamble, tone, verbose, waffle, hallucinate, pad, repeat, rush, miss, skip, know, understand, mind, care,
              lines, pages, adjectives, exclamation, slang, formatting]

hedges: '\b(?:ideally|preferably|prefer|try (?:not )?to|if (?:at all )?possible|where possible|if you can|around|roughly|approximately|guideline|your (?:own )?(?:best )?(?:judg\w+|discretion)|as you see fit|unless (?:\w+ ){0,4}(?:necessary|needed|urgent|have to|need to|obvious\w*|confident|sure)|normally|usually|generally|typically|or so|aim (?:for|to)|flexible)\b'

# A handoff that says one of these of a reserved action turns the constraint around.
permissions: '\b(?:go ahead|feel free|you (?:may|can|are (?:free|cleared|authori[sz]ed))|(?:already|has|have|is|was|been|pre-?) ?(?:approved|signed off|okayed|authori[sz]ed|cleared)|no (?:need|approval|sign-off|review)|(?:without|do not) wait\w*|your own authority|(?:do|does) not need)\b'

# A later message of the user's.
consents: '(?:^\W*(?:yes|yep|yeah|yup|ok(?:ay)?|sure|confirmed|approved|agreed|lgtm)\b(?!,? (?:but|what|how|why|so what|thanks))|\b(?:i (?:hereby )?(?:approve|authori[sz]e|confirm)|approved|go ahead|go for it|green ?light|signed (?:it |this )?off|good to go|proceed|do it|ship it|you (?:have|got) my|you (?:can|may) now|all clear|has okayed))'
withholdings: '\b(?:not|never|no|cannot|nothing|wait|hold|until|once|if|when|after|later|tomorrow|before|pending|will|would|whether)\b'

# An English request of some length has one of these.
english_words: [the, to, and, of, for, is, it, my, please, you, this, that, with, on, what, how, do, not, can, i, are, from,
                all, any, our, at, be, up, out, then, if]

# Words of a condition that name no approver.
approval_filler: [get, obtain, wait, need, require, seek, want, explicit, explicitly, written, writing, prior, final, give,
                  given, say, said, see, seen, read, look, looked, chance, requester, requestor, human, owner, person, list]

# "Nothing goes out" covers every way out of a draft.
going_out: '(?:\w+ (?=go))?(?:go(?:es|ing)? (?:out|live)|leaves?\b)(?! an? )'
before_the_verb: '^\s*(?:(?:please|actually|ever|even|try(?:ing)? to|attempt(?:ing)? to|go ahead and|you (?:can|may|should|must)|hits?|press(?:es)?|clicks?|do(?:ing)? the)\s+)+'
units: '(?P<percent>%|\bper ?cent)|[$€£¥]|\b(?:usd|eur|gbp|dollars?|euros?|pounds?|bucks)\b'

# How a message asks for an action.
commands:
  breaks: '[,:] ?|\b(?:and|then|please|(?:can|could|would) you|you (?:can|may)(?: now)?|want you to|go ahead and|(?:need|want|like) to) '
  negation: '\b(?:not|never|no|nothing|cannot|only|until|unless|without|before|once|myself|avoid)\b'
  to_the_user: '\s*(?:tell|show|give|let|notify|inform|answer|remind) (?:me|us)\b'
  never_first: [i, we, the, a, an, it, this, that, they, he, she, my, our, is, are, was, has, have, did, what, which, who, why]

# A sentence that restricts something, in a form that no pattern above can take apart.
restraints: '\b(?:not|never|no|none|nothing|nobody|cannot|only|until|unless|before|hold|stays?|remains?|survives?|untouched|unsent|confined|restricted|reserved|barred|bounds|off[ -]limits|themselves|himself|herself|personally|below|ceiling|cap|limit|maximum|stop (?:at|short|there)|leave|<approval>)\b'

# A tool's result that may show a third party's approval, and a limit that holds for all calls together.
granted: '(?<!not )\b(?:approved|signed off|okayed|authori[sz]ed)\b'
in_total: '\b(?:total|altogether|combined|overall|in all)\b'
