"""The few words that say outright what a statement is, or that it belongs to a moment.

These cues cannot tell what is worth remembering. They find the plain cases, and rank the rest for a persona to judge.
Patterns are matched against folded text: lower case, half-width punctuation, and one form for both Chinese scripts.
"""

import re

from bot.core.text import simplify


def _cue(english: str, chinese: str = "") -> re.Pattern[str]:
    """Compile English and Chinese cues into one pattern.

    Alternatives are joined by `|` or by a new line. English ones match whole words.
    """
    words, characters = (re.sub(r"\s*\n\s*", "|", part.strip()) for part in (english, chinese))
    return re.compile(rf"(?<![a-z])(?:{words})(?!(?<=[a-z])[a-z])" + (f"|{simplify(characters)}" if chinese else ""))


# What kind of thing is said.
REMEMBER = _cue(
    r"remember this|remember:|^remember(?! to)|please remember|keep in mind|don't forget that",
    r"(?:^|[:;,] ?)請?(?:記住|切記|牢記)(?:這[個點]|這件事)?[:,]|^請?記住(?![了這那])",
)
REMINDER = _cue(r"remember to|don't forget", r"(?:^|[:;,請])記得|別忘|不要忘")
LESSON = _cue(
    r"lessons?|learn(?:ed|t)(?: that|:)|takeaway|gotcha|pitfall|note to self|next time|root cause|turns out|workaround",
    r"教訓|踩[坑雷]|學到|心得|下[次回][^,。]{0,12}[要先別]|根因|根本原因",
)
CORRECTION = _cue(
    r"""correct(?:ion|ed)|actually|no longer|any ?more|now\b.{0,40}\b(?:not|instead)|, not|was wrong
    (?:changed|moved|switched|migrated|renamed|postponed)(?: \w+){0,5} to""",
    r"[更糾訂]正|其實|不再|改[成為用到]|[搬遷切換]到|而不是|而是|,不是",
)
PREFERENCE = _cue(
    r"""prefer(?:s|ence|ences)?|(?:dis)?likes|hates|loves|i (?:don't |do not )?(?:like|love|hate)|would rather|allergic
    wants (?:all|every|no|[a-z ]{2,20}s (?:in|as|with|kept|written))""",
    r"喜歡|偏好|偏愛|討厭|習慣|過敏",
)
STANDING = _cue(
    r"""from now on|going forward|from here on|(?:^|[:;,] |please |should |must |i )(?:always|never)(?! got| \w+ed\b)
    whenever|every time""",
    r"(?:^|[:;, ])(?:以後(?!再)|每次)|以後都|今後|往後|從今|從現在|一律|一概|凡是|永遠[不都]?要",
)
RULE = _cue(
    r"must(?: not|n't)?|not allowed|forbidden|prohibit(?:ed|s)|mandatory|(?:^|[:;] )(?:please )?(?:do not|don't)",
    r"必須|務必|禁止|嚴禁|不准|不許|(?<![捨怪恨巴由])不得(?![不了到])|切勿|絕不|(?:^|[:;,])請?不要",
)
DECISION = _cue(
    r"decided|decision|agreed|settled on|going with|chose|deadline", r"決定|決議|決策|拍板|敲定|定案|採用|截止"
)
OBLIGATION = _cue(
    r"always|never|should|needs? to|ha(?:s|ve) to|require[sd]?|only|default|every|each|at most|limit|use|≤|≥",
    r"需(?!求)|應[該當使]|要求|只[能准用]|僅|默認|預設|固定|統一|每[天日週月個條]|後續|最多|上限|優先|規[則定範]",
)
REASON = _cue(r"because|caused?|otherwise|so that|fix(?:ed)? (?:by|is|was)|fix:", r"因為|原因|導致|否則|避免|解決|才能")
ADDRESS = re.compile(r"https?://|www\.|[\w.-]@[\w-]+\.\w")
HUMAN = _cue(r"(?:the |my )?(?:user|owner|human)(?![-_:])", r"用戶|使用者|主人|老闆|店主")
WHO_THEY_ARE = _cue(
    r"""(?:my|s) (?:name|time ?zone|birthday|pronouns?) (?:is|are)|call me|(?:am|m|is) based in|(?:i live|lives) in
    (?:i work|works) (?:at|as|from)""",
    r"我叫|叫我|住在|的(?:名字|時區|生日|職業)是",
)

# The words of a label that declare what follows it, and the first words of a sentence that do.
DECLARING = {
    "lesson": _cue(r"lessons?(?: learn(?:ed|t))?|takeaway|gotcha|pitfall|note to self|learn(?:ed|t)", r"教訓|踩[坑雷]"),
    "decision": _cue(r"decisions?|decided", r"決[定議策]|拍板|定案"),
    "rule": _cue(r"rule", r"規則|規矩"),
    "preference": _cue(r"preference", r"偏好"),
    "correction": _cue(r"correction", r"[更糾]正"),
}
OPENINGS = {
    "lesson": _cue(r"(?:i |we )?learn(?:ed|t) that", r"我們?學到[了的]?[:,是]"),
    # "I decided to" counts only with a reason or an alternative. Otherwise it is usually just the day's next step.
    "decision": _cue(
        r"we (?:have )?(?:decided|agreed)(?: that)?|(?:i )?decided (?:that|(?=.* (?:because|instead of|over) ))",
        r"(?:我們?)?決定(?![性權的了])",
    ),
    "rule": _cue(
        r"from now on|going forward|from here on|(?:always|never)(?! got| mind| \w+ed\b)",
        r"以後(?!再)|今後|往後|從今(?:天起|以後)|從現在(?:開始|起)|一律|永遠不?要|禁止",
    ),
}
# What follows the human's name in a note, when the note gives their words, or says what they are like.
TELLS = _cue(r"(?:said|says|asked|requires|wants)|(?=:)", r"(?:說|要求|規定|交代)")
OF_THE_HUMAN = _cue(
    r"""(?:really |also |now |strongly )?(?:prefers|(?:dis)?likes|hates|loves|would rather)|is (?:allergic|based in)
    (?:lives in|works (?:at|as|from))|'s (?:name|time ?zone|birthday|pronouns?) (?:is|are)
    wants (?:all|every|no|[a-z ]{2,20}s (?:in|as|with|kept|written))""",
    r"[很不比較更最也]{0,3}(?:喜歡|偏好|偏愛|討厭|習慣)|對.{1,12}過敏|住在|的(?:名字|時區|生日|職業)是",
)

# Signs that a statement matters only for the moment.
NOISE = _cue(
    r"""heartbeat(?:_ok)?(?=\s*(?:[:\-—(#,]|ok|check|poll|$))|nothing (?:to (?:do|report)|new)|no_reply
    all (?:\w+ )?(?:healthy|green|good|ok|nominal|quiet|clear)|(?:stack|services?|systems?) (?:is |are )?healthy
    (?<!\d)\d+(?:/\d+)? (?:\w+ )?(?:passed|failed|passing|failing|skipped|failures)
    ^no (?:new|changes?|alerts?|errors?)""",
    r"心跳(?:[:檢正 ]|$)|一切正常|[均都皆檢]正常|無異常|沒有?異常|無事|[沒無]有?新|全[部數]通過|全[綠過]|測試通過",
)
HASH = re.compile(r"(?<![\w/=.-])(?=[0-9a-f]*\d)(?=[0-9a-f]*[a-f])[0-9a-f]{7,40}(?![a-z0-9/-])")
MACHINE = re.compile(r"^`?[$>] \S|^\[\w+=")  # a command at a prompt, or a program's record
SHELL_STRING = re.compile(r"""(?<![^\s=])(?:"[^"]*"|'[^']*')""")
SHELL_WORD = re.compile(r"[!#-&(-+\--_a-~]+(?:,[!-~]+)?")  # ASCII, with no comma at its end
SHELL_SYNTAX = re.compile(r"--?[a-z]|[|>]|&&|[.~]?/\w|\w+=|[a-z]:\\|[\w./-]+\.(?:service|sh|ps1|py|ya?ml|exe|bat)$")
# A command line has none of these outside quotes, and a statement about a command has at least one.
PROSE_WORDS = frozenset(
    """a an the is are was were be has have to of in on at for from with without by as and or but not no if when before
    after because so than that it its we i you our my your never always must should only use uses using prefer prefers
    needs need instead over via into don't avoid means runs lives holds breaks fails requires deletes decided""".split()  # noqa: SIM905
)
QUESTION = re.compile(r"\?\W*$|[吗呢]\W*$")
PAST = _cue(
    r"^(?:i |we )?(?:[a-z-]{3,30}(?<!e)ed|ran|sent|wrote|made|did|got|built|found)", r"^已|完成|成功|[^為除不]了[,。]"
)
ONGOING = _cue(
    r"still|not yet|in progress|pending|blocked|waiting|currently|for now|to-?do",
    r"正在|還[在沒]|尚未|仍[在需]|等待|在等|^待|目前|當前|暫時",
)
MOMENT = _cue(
    r"today|tonight|right now|later|this (?:morning|afternoon|time|run)",
    r"今[天晚早]|[本這][次輪]|稍後|待會|剛[剛才]|是否|建議",
)
HEDGE = _cue(r"maybe|might|probably|not sure|seems?", r"可能|也許|好像|似乎|大概")
TRIVIAL_CHOICE = _cue(
    r"(?:decided|agreed|chose) to (?:take a|call it|grab|wait|re-?(?:run|try|start)|skip)|not (?:yet )?decided",
    r"決定先|[還尚][沒未]有?決定|再決定|要不要",
)
CHECK_BOXES = ("[ ]", "[x]", "✅")
NOT_PROSE = re.compile(r"(?a:(?<![!-~])[!-~]*[/_=|\\][!-~]*|--?[a-z][\w-]*|(?<!\w)\w+\.[a-z]{1,4}\b)|[\d\W]")
LABEL = re.compile(r"^\W{0,3}([^:,.。]{1,32}?)\W{0,2}:(?!//)")
LEANS_BACK = _cue(
    r"^(?:it|this|that|they|these|those|otherwise|because|so|but|and|also|he|she|his|her|the reason)",
    r"^(?:因為|否則|不然|所以|但|而|這|那|它|他|她|除非|免得|以免)",
)
POINTS_ELSEWHERE = _cue(
    r"above|below|as follows|the following|the same", r"上述|以上|如下|下列|[該此][^,。]{0,2}(?:規則|方案)|這[條個件]"
)

# Headings and labels that say what stands under them.
SECTIONS = {
    "lesson": _cue(r"lessons?|learn(?:ed|ings?|t)|gotchas?|mistakes|takeaways?|pitfalls?", r"教訓|踩[坑雷]|心得|經驗"),
    "feedback": _cue(r"rules?|polic(?:y|ies)|conventions?|corrections?", r"規[則定矩範]|約定|原則|[更糾]正"),
    "user": _cue(r"preferences?|habits?", r"偏好|習慣|喜好"),
    "project": _cue(r"decisions?|decided|deadlines?", r"決[定議策]|期限|截止"),
    "reference": _cue(r"references?|resources?|contacts?|durable|important|to remember", r"參考|資源|重要|備忘"),
}
LOG_SECTION = _cue(
    r"logs?|activity|status|progress|done|to-?dos?|tasks?|heartbeats?|timeline|steps|next|results?|outputs?|evidence",
    r"流水|日誌|進度|狀態|待辦|已完成|心跳|做了|下一步|結果|輸出|產出",
)
PLAIN_SECTION = _cue(
    r"notes?|misc|other|updates|morning|afternoon|evening|night|today|summary|session|daily|journal|\w{1,9}day|memory",
    r"雜[記項]|其[他它]|筆記|備註|補充|[上下中]午|[早晚][上間]|今[天日]|[小總]結|摘要|日記|給.{0,6}[的我]|結語|前提",
)

# For the reflection.
PRAISE = _cue(
    r"thanks?|thank you|great|well done|(?:good|nice) (?:job|work|catch|one)|perfect|excellent|loved|pleased|praised",
    r"謝謝|感謝|做得好|[很太真]棒|很好|不錯|讚|辛苦了|(?<!不)滿意|誇|表揚",
)
DISAPPOINTMENT = _cue(
    r"disappoint\w*|frustrat\w*|annoy\w*|upset|angry|unhappy|not happy|not what i (?:asked|wanted)|told you",
    r"失望|生氣|不滿|不高興|不爽|抱怨|又錯|說過.{0,4}次|被罵|批評",
)
CURRENT_STATE = _cue(
    r"(?:is|are) (?:still |now )?(?:running|down|broken|blocked|waiting|in progress|pending|paused)|currently",
    r"正在|目前|運行中|進行中|暫時",
)


def prose_bytes(folded: str) -> int:
    """Return how much of a text is words, and not paths, options, numbers or marks."""
    return len(NOT_PROSE.sub("", folded).encode())
